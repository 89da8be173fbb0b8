"""What a user of sentence-transformers or SetFit would write: `python encoder_peers.py NAME ARGUMENTS...`."""

import sys

from peers import CORES, read_table, report

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_ITERATIONS = 5  # its default pairs every text with every other, which takes hours on a CPU


def logistic(path):
    """The library's vectors, and scikit-learn's logistic regression."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer

    (texts, labels), (test_texts, answers) = read_table(path)
    model = SentenceTransformer(MODEL, device="cpu")
    train, test = model.encode(texts), model.encode(test_texts)
    binariser, learner = MultiLabelBinarizer().fit(labels + answers), LogisticRegression(C=10, max_iter=1000)
    if all(len(own) == 1 for own in labels):
        outputs = learner.fit(train, [own for (own,) in labels]).predict(test)
        decisions = binariser.transform(outputs[:, None])
    else:
        decisions = OneVsRestClassifier(learner, n_jobs=CORES).fit(train, binariser.transform(labels)).predict(test)
    report(binariser.transform(answers), decisions)


def setfit(path, seed):
    """Fine-tunes the encoder on pairs of the training texts, and then fits logistic regression."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    (texts, labels), (test_texts, answers) = read_table(path)
    names = sorted({own for (own,) in labels})
    examples = Dataset.from_dict({"text": texts, "label": [names.index(own) for (own,) in labels]})
    model = SetFitModel.from_pretrained(MODEL, device="cpu")
    arguments = TrainingArguments(
        num_iterations=SETFIT_ITERATIONS, seed=int(seed), save_strategy="no", report_to="none"
    )
    Trainer(model=model, args=arguments, train_dataset=examples).train()
    right = sum([names[output]] == own for output, own in zip(model.predict(test_texts), answers, strict=True))
    print(f"figure {100 * right / len(answers):.2f}")


def agreement(path, step):
    """The mean cosine between the library's vectors and ours, from the 8-bit model and from the full one."""
    from sentence_transformers import SentenceTransformer
    from sklearn.metrics.pairwise import paired_cosine_distances

    from stwtools.features.encoders.loading import open_encoder

    texts = read_table(path)[0][0][:: int(step)]
    theirs = SentenceTransformer(MODEL, device="cpu").encode(texts)
    ours = [open_encoder(name).encode(texts)[:, : theirs.shape[1]] for name in ("minilm", "minilm-full")]
    print("figure", " / ".join(f"{1 - paired_cosine_distances(own, theirs).mean():.6f}" for own in ours))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
