"""scikit-learn estimators. Their parameters are the recipe's settings, and None means the commands' default."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_non_negative,
    column_or_1d,
    validate_data,
)

from stwtools.base.errors import DataError
from stwtools.base.guard import PathLike
from stwtools.base.parallel import threads
from stwtools.base.writing import write_file
from stwtools.config.recipe import names_of, names_up_to
from stwtools.config.settings import Stage
from stwtools.data.collection import Collection
from stwtools.data.documents import Document
from stwtools.data.features import Features, Vocabulary
from stwtools.data.scores import Scores
from stwtools.features.vectors import Weighting
from stwtools.formats.documents.embeddings import checked_embeddings, with_vectors
from stwtools.formats.labels import checks
from stwtools.formats.labels.cells import is_missing
from stwtools.formats.labels.python import LABEL_LISTS, as_column, is_matrix, label_lists, named_labels, parsed
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings
from stwtools.storage.models import model_file, read_model
from stwtools.workflows.corpus import Corpus
from stwtools.workflows.dense import recorded_encoder
from stwtools.workflows.load import read_request, split_of
from stwtools.workflows.predict import check_embeddings, score_documents
from stwtools.workflows.train import train_model


def _keyword_init(defaults: Mapping[str, Any]) -> Callable[..., None]:
    """An `__init__` that stores these keywords. scikit-learn learns an estimator's parameters from its signature."""
    kinds = inspect.Parameter
    keywords = [kinds(name, kinds.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
    signature = inspect.Signature([kinds("self", kinds.POSITIONAL_OR_KEYWORD), *keywords])

    def __init__(self: Any, **given: Any) -> None:
        signature.bind(self, **given)
        vars(self).update(defaults, **given)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def _texts(documents: Iterable[str]) -> list[str]:
    documents = as_column(documents)
    if isinstance(documents, str | bytes) or getattr(documents, "ndim", 1) != 1:
        raise DataError("X must be a list, or one column, of texts")
    texts = list(documents)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise DataError(f"X must hold texts, but row {row} is {type(text).__name__}")
    return texts


def _with_embeddings(documents: list[Document], embeddings: Any) -> list[Document]:
    if embeddings is None:
        return documents
    return list(with_vectors(documents, checked_embeddings(embeddings, "embeddings"), "embeddings", "X"))


def _parsed(y: Any, label_sep: str | None = None, missing_label: str | None = None) -> Any:
    """As a list or a matrix, after the checks that a file's labels get."""
    if y is None:
        raise DataError("this estimator requires y to be passed, but the target y is None")
    if not (sparse.issparse(y) or isinstance(y, list | tuple)):
        y = np.asarray(y)
    y, plain_names = parsed(y, label_sep)
    names = set() if is_matrix(y) else {own for row in label_lists(y, False) for own in row if isinstance(own, str)}
    if not label_sep:
        checks.refuse_joined_names(plain_names, names, False, lambda _: "y")
        checks.refuse_leftovers(names, lambda _: "y")
    if missing_label in names - {"none"}:
        raise DataError(f"y has the missing label {missing_label!r}; leave unlabelled documents out")
    if missing_label != "none":
        checks.refuse_missing_values(names, lambda _: "y")
    return y


def _labels(y: Any, documents: int) -> list[list[Any]]:
    lists = label_lists(y, is_matrix(y))
    if len(lists) != documents or not any(lists):
        raise DataError(f"there are {documents} documents, and labels for {sum(map(bool, lists))}")
    if any(is_missing(label) for own in lists for label in own):
        raise DataError("y has a missing label; leave unlabelled documents out")
    if any(isinstance(label, float | np.floating) and not label.is_integer() for own in lists for label in own):
        raise DataError("Unknown label type: continuous. y must hold categories, not a regression's targets")
    if len({isinstance(label, str) for own in lists for label in own}) > 1:
        raise DataError("y has both strings and numbers; give labels of one kind")
    return lists


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`stwtools train` on a list of texts.

    `y` is one label per text, a list of labels per text, or a 0/1 matrix; `predict` answers in the same form.
    Every option of `train` that sets the recipe is a parameter, with `_` for `-`, and so are `label_sep` and
    `missing_label`. `jobs` is the number of threads.
    `embeddings` is a row of numbers for each text; if `fit` gets them, the other methods need them too.
    """

    __init__ = _keyword_init(dict.fromkeys([*names_up_to(Stage.LEARNING), "label_sep", "missing_label", "jobs"]))
    label_sep: str | None
    jobs: int | None

    def fit(self, X: Iterable[str], y: Any, embeddings: Any = None) -> Self:
        """Learns from texts and their labels."""
        texts, options = _texts(X), self.get_params()
        y = _parsed(y, options.pop("label_sep"), options.pop("missing_label"))
        lists = _labels(y, len(texts))
        self.form_ = "matrix" if is_matrix(y) else "single"
        if self.form_ == "matrix":
            self.classes_ = np.arange(np.shape(y)[1])
        else:
            self.classes_ = np.array(sorted({label for own in lists for label in own}))
            self.form_ = "lists" if any(isinstance(own, LABEL_LISTS) for own in y) else "single"
        if self.form_ == "single" and options["labels"] == "multi":
            self.form_ = "lists"
        names = {label: str(label) for label in self.classes_.tolist()}
        rows = enumerate(zip(texts, lists, strict=True), 1)
        documents = [Document(str(row), text, tuple({names[n]: 0 for n in own})) for row, (text, own) in rows]
        corpus = Corpus(_with_embeddings(documents, embeddings), [])
        checks.refuse_shared_labels([document.labels for document in corpus.train], "y")
        self.encoder_source_: str | None = None
        with threads(options.pop("jobs")):
            self.model_ = train_model(split_of(corpus, read_request(options)))
        return self

    def _scores(self, X: Iterable[str], embeddings: Any) -> Scores:
        check_is_fitted(self)
        check_embeddings(self.model_, embeddings is not None)
        documents = _with_embeddings([Document("", text, None) for text in _texts(X)], embeddings)
        with threads(self.jobs):
            return score_documents(self.model_, documents, self.encoder_source_)

    def _by_class(self, table: np.ndarray, missing: Any) -> np.ndarray:
        """The model orders its categories by name, and knows none that is without examples."""
        column_of = {name: column for column, name in enumerate(self.model_.categories)}
        padded = np.column_stack([table, np.full(len(table), missing, table.dtype)])
        return padded[:, [column_of.get(str(label), -1) for label in self.classes_.tolist()]]

    def decision_function(self, X: Iterable[str], embeddings: Any = None) -> np.ndarray:
        """Scores less their cuts, in the order of `classes_`; one column for two single-label classes."""
        scores = self._scores(X, embeddings)
        margins = self._by_class(scores.dense() - self.model_.rule.thresholds, -1e30)
        return margins[:, 1] - margins[:, 0] if self.form_ == "single" and len(self.classes_) == 2 else margins

    def predict(self, X: Iterable[str], embeddings: Any = None) -> Any:
        """Labels, in the form that `fit` was given."""
        scores = self._scores(X, embeddings)
        assigned = self._by_class(self.model_.rule.assign(scores).pattern(), False)
        if self.form_ == "lists":
            return [self.classes_[row].tolist() for row in assigned]
        return assigned.astype(int) if self.form_ == "matrix" else self.classes_[assigned.argmax(axis=1)]

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None, embeddings: Any = None) -> float:
        """Micro-F1, which on single-label data is the accuracy."""
        answers, outputs = named_labels(parsed(y, self.label_sep)[0], self.predict(X, embeddings))[:2]
        weights = np.ones(len(answers)) if sample_weight is None else column_or_1d(sample_weight, dtype=float)
        check_consistent_length(answers, weights)
        hits = [len(set(answer) & set(output)) for answer, output in zip(answers, outputs, strict=True)]
        sizes = [len(answer) + len(output) for answer, output in zip(answers, outputs, strict=True)]
        return float(2 * (weights @ hits) / (weights @ sizes)) if weights @ sizes else 1.0

    def save(self, path: PathLike) -> None:
        """Writes a model for `stwtools predict`."""
        check_is_fitted(self)
        write_file(path, model_file(self.model_))

    @classmethod
    def load(cls, path: PathLike, encoder: PathLike | None = None) -> Self:
        """From a model that `save` or `train --save` wrote. Its labels are strings.

        `encoder` says where to get the model's encoder, if that is not on this machine.
        """
        model = read_model(path)
        if model.meta or not model.vocabulary.from_text:
            raise DataError(f"{path} is a meta or SVMlight model; apply it with 'stwtools predict'")
        recipe = model.recipe
        left_open = recipe.tunable.union(() if recipe.virtual else names_of(Stage.VIRTUAL))
        loaded = cls(**{name: value for name, value in recipe.values(Stage.LEARNING).items() if name not in left_open})
        loaded.model_, loaded.classes_ = model, np.array(model.categories)
        loaded.encoder_source_ = None if encoder is None else os.fspath(encoder)
        recorded_encoder(model.vocabulary.dense, loaded.encoder_source_)  # fails now, not at the first prediction
        loaded.form_ = "single" if model.single_label else "lists"
        return loaded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.classifier_tags.multi_label = True, False, True
        return tags


class SupervisedWeighting(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Term counts to weighted vectors under the global policy, in the place of `TfidfTransformer`.

    A term that selection drops keeps its column, as zeros. `factors_` holds each term's factor.
    As in `TfidfTransformer`, `norm=None` leaves the lengths as they are, and "l2" is the cosine norm.
    """

    __init__ = _keyword_init(
        {"scheme": "gr"} | dict.fromkeys(["supervision", "pool", "select", "reduce", "keep", "tf"]) | {"norm": "cosine"}
    )

    def _counts(self, X: Any, reset: bool) -> Sparse:
        checked = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset)
        check_non_negative(checked, type(self).__name__)
        matrix = sparse.csr_array(checked, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32)
        return Sparse(*parts, matrix.shape[1])

    def fit(self, X: Any, y: Any) -> Self:
        """Learns each term's factor from counts and labels."""
        counts = self._counts(X, reset=True)
        answers = [tuple({str(label): 0 for label in own}) for own in _labels(_parsed(y, "none", "none"), len(counts))]
        terms = Strings.of(f"{column:010}" for column in range(counts.width))  # so that ties go to the first column
        features = Features(Vocabulary(terms, from_text=False), counts)
        train = Collection([""] * len(counts), answers, features, sorted(set().union(*answers)), single_label=False)
        options = self.get_params()
        options["norm"] = {None: "none", "l2": "cosine"}.get(options["norm"], options["norm"])
        recipe = read_request(options).recipe({"policy": "global"})
        self.weighting_ = Weighting.fit(recipe, train)
        self.factors_ = self.weighting_.factors.values  # type: ignore[union-attr]
        return self

    def transform(self, X: Any) -> Any:
        """Weighted vectors, sparse if the counts are."""
        check_is_fitted(self)
        vectors = self.weighting_.vectors(self._counts(X, reset=False))
        rows = vectors.over_all_terms(vectors.rows)
        matrix = sparse.csr_matrix((rows.values.astype(float), rows.columns, rows.starts), (len(rows), rows.width))
        return matrix if sparse.issparse(X) else matrix.toarray()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        return tags
