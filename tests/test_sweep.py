import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, prf, refusal, run, tsv, write

AXES = """
preset = "debole"
[axes]
method = [{name = "<b>tf-idf", scheme = "idf", select = "ig"}, {name = "=gr"}]
reduce = [0, 0.9]
sample = [100, 200]
seed = [1, 2]
[baseline]
method = "<b>tf-idf"
"""
SLOW = "def f(a, b, c, d):\n    import time\n    time.sleep(0.1)\n    return a + 1\n"


def grid(table, body=AXES):
    return write("grid.toml", f'inputs = ["{table}"]\n{body}')


def slow_grid(table):
    write("slow.py", SLOW)
    return grid(table, f'scheme = "slow.py:f"\n[axes]\nc = {list(range(1, 17))}')


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def wait_for_cells(folder, count):
    deadline = time.monotonic() + 90
    while len(list(Path(folder).glob("cells/*.json"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_cells_equal_single_runs_and_the_report_stands_alone(table):
    run("sweep", grid(table), "-o", "out")
    rows = tsv("out/summary.tsv")
    alone = run("train", table, "--preset", "debole", "--reduce", 0.9, "--sample", 200, "--seed", 2).stdout
    assert len(rows) == 16 and Path("out", rows[-1]["file"]).read_text() == alone
    assert float(rows[-1]["micro_f1"]) == pytest.approx(prf(alone)["micro"]["f1"], abs=1e-5)
    assert rows[-1]["method"] == "'=gr" and "scheme:gr" in rows[-1]["signature"]
    assert not rows[0]["p_error"] and 0 < float(rows[-1]["p_error"]) <= 1
    page = Path("out/report.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;tf-idf" in page and "http" not in page.replace("base64", "")[:900]
    plots = sorted(path.name for path in Path("out/plots").iterdir())
    assert plots == ["categories-1.svg", "reduce-1.svg", "sample-1.svg"] and page.count('src="data:') == 3


def test_only_missing_or_changed_cells_are_redone(table):
    def to_run(body):
        return run("sweep", grid("data.tsv", body), "-o", "out").stderr.partition("up to date, ")[2].split()[0]

    write("data.tsv", table.read_text())
    assert [to_run("[axes]\nc = [1, 2]"), to_run("[axes]\nc = [1, 2, 3]")] == ["2", "1"]
    write("out/cells/c-2.txt", "1 : cut")
    assert [to_run("[axes]\nc = [1, 2, 3]"), to_run("ngrams = 1\n[axes]\nc = [1, 2]")] == ["1", "2"]
    write("data.tsv", table.read_text().replace("wheat ", "rye ", 1))
    assert to_run("ngrams = 1\n[axes]\nc = [1, 2]") == "2"


def test_a_failed_cell_is_reported_and_the_others_go_on(table):
    body = '[axes]\nway = [{sample = 9999}, {learner = "nb", deletions = 1}, {representation = "all"}, {auto = true}]'
    assert "2 cells failed" in run("sweep", grid(table, body), "-o", "out", status=1).stderr
    rows = tsv("out/summary.tsv")
    assert [row["status"][:6] for row in rows] == ["failed", "failed", "ok", "ok"] and float(rows[2]["auroc"]) > 0.6
    assert "smaller --sample" in Path("out/report.html").read_text()


def test_a_killed_sweep_resumes(table):
    with subprocess.Popen([*PROGRAM, "sweep", slow_grid(table), "-o", "out", "-j", "1"]) as process:
        wait_for_cells("out", 2)
        process.send_signal(signal.SIGSTOP)
        busy = refusal("sweep", "grid.toml", "-o", "out")
        process.kill()
    done = len(list(Path("out/cells").glob("*.json")))
    assert "another sweep" in busy and f"{done} up to date" in run("sweep", "grid.toml", "-o", "out").stderr
    run("sweep", "grid.toml", "-o", "fresh")
    assert done < 16 and contents("out") == contents("fresh")


def test_a_cluster_gives_the_same_files_though_a_worker_is_killed(table):
    distributed = pytest.importorskip("distributed")
    run("sweep", slow_grid(table), "-o", "here")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        address = cluster.scheduler_address
        start = [PROGRAM[0], "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
        workers = [subprocess.Popen([*start, "--no-nanny", "--no-dashboard"], cwd=ROOT) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=90)
            with subprocess.Popen([*PROGRAM, "sweep", "grid.toml", "-o", "there", "--scheduler", address]) as sweep:
                wait_for_cells("there", 2)
                workers[0].kill()
                assert not Path("there/summary.tsv").exists() and sweep.wait(120) == 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert contents("there") == contents("here")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("colour = 1", "unknown setting colour"),
        ("c = [1, 2]", "[axes]"),
        ("[axes]\nc = [0]", "--c takes"),
        ("c = ", "line 2"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(table, body, cause):
    assert cause in refusal("sweep", grid(table, body + "\n"), "-o", "out") and not Path("out").exists()


def test_a_folder_with_other_work_is_spared(table):
    write("out/report.html", "mine")
    assert "not a sweep's folder" in refusal("sweep", grid(table), "-o", "out")


def test_a_stored_sweep_keeps_opening():
    shutil.copytree(ROOT / "tests" / "stored" / "version1", "old")
    assert "2 up to date, 0 to run" in run("sweep", "old/grid.toml", "-o", "old/sweep").stderr
    assert [row["status"] for row in tsv("old/sweep/summary.tsv")] == ["ok", "ok"]


def test_prf_charts_the_categories():
    run("prf", "--plot", "chart.svg", stdin="1 : $a$<b> : $a$<b>\n2 : 網頁 : x\n")
    assert "$a$&lt;b&gt; (1)" in Path("chart.svg").read_text()
    assert ".png" in refusal("prf", "--plot", "chart.doc", stdin="1 : a : a\n", status=2)
