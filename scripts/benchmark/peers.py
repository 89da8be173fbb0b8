"""The scripts that a user of other tools would write, each given both cores: `python peers.py NAME ARGUMENTS...`.

Imports stand inside the functions, so that each peer pays only for its own.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CORES = 2


def each(function, items):
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))


def read_table(path):
    parts = {"train": ([], []), "test": ([], [])}
    with open(path, encoding="utf-8") as lines:
        next(lines)
        for line in lines:
            _, split, categories, text = line.split("\t")
            parts[split][0].append(text)
            parts[split][1].append(categories.split(",") if categories else [])
    return parts["train"], parts["test"]


def tfidf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(stop_words="english", sublinear_tf=True)


def vectorised(parts, vectoriser):
    """Training vectors and 0/1 labels, then the same for the test part."""
    from sklearn.preprocessing import MultiLabelBinarizer

    (texts, labels), (test_texts, answers) = parts
    binariser = MultiLabelBinarizer().fit(labels + answers)
    trained = binariser.transform(labels)
    known = trained.any(axis=0)
    train = vectoriser.fit_transform(texts)
    return train, trained[:, known], vectoriser.transform(test_texts), binariser.transform(answers)[:, known]


def report(truth, decisions):
    from sklearn.metrics import f1_score

    seen = (truth.any(axis=0) | decisions.any(axis=0)).nonzero()[0]  # as prf does
    micro, macro = (100 * f1_score(truth, decisions, labels=seen, average=kind) for kind in ("micro", "macro"))
    print(f"figure {micro:.2f} / {macro:.2f}")


def one_against_rest(train, labels, **options):
    from joblib import parallel_config
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    with parallel_config("threading"):  # quicker than processes at every size here
        return OneVsRestClassifier(LinearSVC(**options), n_jobs=CORES).fit(train, labels)


def sklearn_train(path, parts=None, vectoriser=None):
    parts = parts or read_table(path)
    train, labels, test, truth = vectorised(parts, vectoriser or tfidf())
    scores = one_against_rest(train, labels).decision_function(test)
    single_label = all(len(own) == 1 for own in parts[0][1])
    report(truth, scores == scores.max(axis=1, keepdims=True) if single_label else scores > 0)


def sklearn_variants(path):
    """The usual script's stop list is wrong for questions, and its words for Chinese."""
    pairs = {"stop_words": None, "ngram_range": (1, 2)}
    for change in ({}, {"stop_words": None}, pairs, pairs | {"analyzer": "char"}):
        sklearn_train(path, vectoriser=tfidf().set_params(**change))


def libmultilabel_train(path, method="train_1vsrest"):
    from libmultilabel import linear
    from scipy.sparse import csr_matrix

    train, labels, test, truth = vectorised(read_table(path), tfidf())
    model = getattr(linear, method)(csr_matrix(labels), train, options=f"-s 1 -B 1 -m {CORES}", verbose=False)
    report(truth, model.predict_values(test) > 0)


def parse_stories(folder):
    from html.parser import HTMLParser

    class Stories(HTMLParser):
        stories, inside = [], None

        def handle_starttag(self, tag, attributes):
            if tag == "reuters":
                self.stories.append((dict(attributes), [], []))
            elif tag in ("topics", "title", "body"):
                self.inside = tag

        def handle_endtag(self, tag):
            self.inside = None if tag == self.inside else self.inside

        def handle_data(self, data):
            if self.inside:
                self.stories[-1][1 if self.inside == "topics" else 2].append(data)

    for path in sorted(Path(folder).glob("*.sgm")):
        Stories().feed(path.read_text("latin-1"))
    return Stories.stories


def sklearn_chain(folder):
    stories = [story for story in parse_stories(folder) if story[0]["topics"] == "YES"]
    parts = [[story for story in stories if story[0]["lewissplit"] == name] for name in ("TRAIN", "TEST")]
    shared = set.intersection(*({topic for story in part for topic in story[1]} for part in parts))
    kept = [[(" ".join(text), list(shared & set(own))) for _, own, text in part if shared & set(own)] for part in parts]
    sklearn_train(None, [[list(column) for column in zip(*part, strict=True)] for part in kept])


def read_results(path):
    outputs, answers = [], []
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            _, output, answer = line.split(" : ")
            outputs.append([token.rpartition(":")[0] for token in output.split()])
            answers.append(answer.split())
    return outputs, answers


def sklearn_prf(path):
    from sklearn.metrics import precision_recall_fscore_support
    from sklearn.preprocessing import MultiLabelBinarizer

    outputs, answers = read_results(path)
    binariser = MultiLabelBinarizer(sparse_output=True).fit(outputs + answers)
    truth, decisions = binariser.transform(answers), binariser.transform(outputs)
    for average in ("micro", "macro", "samples"):
        precision_recall_fscore_support(truth, decisions, average=average, zero_division=0)


def sklearn_compare(first, second, resamples):
    import numpy as np
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    (a, answers), (b, _) = read_results(first), read_results(second)
    binariser = MultiLabelBinarizer(sparse_output=True).fit(a + b + answers)
    truth, *systems = map(binariser.transform, (answers, a, b))
    for rows in np.random.default_rng(0).integers(len(a), size=(int(resamples), len(a))):
        for system in systems:
            for average in ("micro", "macro"):
                f1_score(truth[rows], system[rows], average=average, zero_division=0)


def solver(name, path):
    """Seconds for the SVMs alone, on vectors that are already in memory."""
    from sklearn.datasets import load_svmlight_file
    from sklearn.preprocessing import MultiLabelBinarizer

    train, lists = load_svmlight_file(path, multilabel=True)
    train.indices, train.indptr = train.indices.astype("int32"), train.indptr.astype("int32")
    labels = MultiLabelBinarizer().fit_transform(lists)
    if name == "LIBLINEAR":
        from liblinear import liblinearutil

        problems = [liblinearutil.problem(2.0 * own - 1, train) for own in labels.T]
        start = time.perf_counter()
        each(lambda problem: liblinearutil.train(problem, "-s 1 -B 1 -q -m 1"), problems)
    elif name == "napkinXC":
        import tempfile

        from napkinxc.models import BR

        folder, lists = tempfile.TemporaryDirectory(), [[int(label) - 1 for label in own] for own in lists]
        learner = BR(folder.name, liblinear_solver="L2R_L2LOSS_SVC_DUAL", liblinear_c=1, threads=CORES, verbose=0)
        train, start = train.astype("float32"), time.perf_counter()
        learner.fit(train, lists)
    else:
        one_against_rest(train[:50], [0, 1] * 25)  # imports
        start = time.perf_counter()
        one_against_rest(train, labels)
    print(f"seconds {time.perf_counter() - start}")


def debole_counts(path):
    """Log tf of words without digits or stop words. It skips the stemming, which only favours the peer."""
    import numpy as np
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(stop_words="english", token_pattern="[a-z]{2,}", dtype=float)
    train, labels, test, truth = vectorised(read_table(path), counter)
    train.data, test.data = 1 + np.log(train.data), 1 + np.log(test.data)
    return train, labels, test, truth


def supervised_factors(train, labels):
    """Terms x categories, for each function of the study."""
    import numpy as np
    from scipy.special import xlogy

    present, n = (train > 0).astype(float), len(labels)
    a, with_term, p = present.T @ labels, np.asarray(present.sum(axis=0)).T, labels.sum(axis=0)
    b, c = with_term - a, p - a
    d = n - a - b - c
    cells = [(a, with_term * p), (b, with_term * (n - p)), (c, (n - with_term) * p), (d, (n - with_term) * (n - p))]
    ig = sum(xlogy(cell, cell * n / margin) for cell, margin in cells) / n
    return {
        "idf": np.broadcast_to(np.log(n / with_term), a.shape),
        "chi2": n * (a * d - b * c) ** 2 / (with_term * (n - with_term) * p * (n - p)),
        "ig": ig,
        "gr": ig / (xlogy(p, n / p) + xlogy(n - p, n / (n - p))) * n,
    }


def debole_cell(train, labels, test, factors, merits, policy, reduce):
    import numpy as np
    from scipy.sparse import diags
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    def weighted(factor, merit):
        kept = np.sort(np.argsort(-merit)[: round((1 - reduce) * len(merit))])
        return [normalize((part[:, kept] if reduce else part) @ diags(factor[kept])) for part in (train, test)]

    def decide(category):
        own, own_test = weighted(factors[:, category], merits[:, category])
        return LinearSVC(loss="hinge").fit(own, labels[:, category]).predict(own_test)

    if policy == "local":
        return np.column_stack(each(decide, range(labels.shape[1])))
    own, own_test = weighted(factors.max(axis=1), merits.max(axis=1))
    return one_against_rest(own, labels, loss="hinge").predict(own_test)


def sklearn_local(path):
    train, labels, test, truth = debole_counts(path)
    start = time.perf_counter()
    gr = supervised_factors(train, labels)["gr"]
    decisions = debole_cell(train, labels, test, gr, gr, "local", 0)
    print(f"seconds {time.perf_counter() - start}")
    report(truth, decisions)


def sklearn_study(path):
    train, labels, test, truth = debole_counts(path)
    tables = supervised_factors(train, labels)
    for scheme, factors in tables.items():
        for policy in ("local", "global"):
            for reduce in (0, 0.5, 0.9):
                merits = tables["ig" if scheme == "idf" else scheme]
                report(truth, debole_cell(train, labels, test, factors, merits, policy, reduce))


def sklearn_tuned(learner, path):
    """kNN or Rocchio, with guarded SCut on five folds."""
    import numpy as np
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.model_selection import KFold
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import normalize

    def scores(train, labels, test):
        weighting = TfidfTransformer().fit(train)
        train, test = weighting.transform(train), weighting.transform(test)
        if learner == "rocchio":
            sizes = labels.sum(axis=0)
            amounts = np.where(labels, 16 / np.maximum(sizes, 1), -4 / (len(labels) - sizes))
            return test @ normalize(np.maximum(train.T @ amounts, 0), axis=0)
        distances, rows = NearestNeighbors(n_neighbors=30, metric="cosine", n_jobs=CORES).fit(train).kneighbors(test)
        return np.einsum("nk,nkc->nc", normalize(1 - distances, "l1"), labels[rows].astype("float32"))

    train, labels, test, truth = debole_counts(path)
    held_out = np.empty(labels.shape)
    for rest, fold in KFold(5, shuffle=True, random_state=0).split(train):
        held_out[fold] = scores(train[rest], labels[rest], train[fold])
    cuts, hits, total = np.empty(labels.shape[1]), 0, 0
    for rank, category in enumerate(np.argsort(-labels.sum(axis=0)), 1):
        order = np.argsort(-held_out[:, category])
        right = np.cumsum(labels[order, category])
        both = np.arange(1, len(order) + 1) + right[-1]
        best = np.argmax((hits + right) / (total + both) + right / both / rank)
        cuts[category], hits, total = held_out[order[best], category], hits + right[best], total + both[best]
    report(truth, scores(train, labels, test) > cuts)


def sklearn_vsv(path):
    import numpy as np
    from scipy.sparse import csr_matrix, vstack
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.svm import SVC, LinearSVC

    train, labels, test, truth = vectorised(
        read_table(path), CountVectorizer(stop_words="english", binary=True, dtype=float)
    )

    def decide(own):
        random, support = np.random.default_rng(0), SVC(kernel="linear", C=0.016541).fit(train.copy(), own).support_
        sources = np.repeat(support, 2)
        shortened, lengthened = train[sources], train[sources]
        shortened.data *= random.random(shortened.nnz) >= 0.05
        rows = np.repeat(np.arange(len(sources)), random.binomial(np.diff(lengthened.indptr), 0.05))
        words = [random.choice(train[own == side].indices, len(rows)) for side in (0, 1)]
        added = csr_matrix((np.ones(len(rows)), (rows, np.choose(own[sources][rows], words))), lengthened.shape)
        examples = vstack([train, shortened, (lengthened + added).minimum(1)])
        signs = np.concatenate([own, own[sources], own[sources]])
        return LinearSVC(loss="hinge", C=0.016541).fit(examples, signs).predict(test)

    report(truth, np.column_stack(each(decide, labels.T)))


def sklearn_save(path, model):
    import pickle

    vectoriser = tfidf()
    train, labels, _, _ = vectorised(read_table(path), vectoriser)
    Path(model).write_bytes(pickle.dumps((vectoriser, one_against_rest(train, labels))))


def sklearn_predict(model, path):
    import pickle

    vectoriser, classifier = pickle.loads(Path(model).read_bytes())
    with open(path, encoding="utf-8") as lines:
        decisions = classifier.predict(vectoriser.transform(lines))
    sys.stdout.writelines(f"{row.nonzero()[0].tolist()}\n" for row in decisions)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
