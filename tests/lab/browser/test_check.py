"""Your code, as a student uses it."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.codecheck.test_bad_input import notebook
from tests.codecheck.test_projects import zipped
from tests.support.browsing import serious_faults, visit
from tests.support.programs import twins

BOOK = notebook(
    'df = pd.read_csv("loans.csv")\ndf["risk"] = df.groupby("zip")["late"].transform("mean")',
    'X, y = df.drop(columns=["late", "zip"]), df["late"]\nX_train, X_test, y_train, y_test = train_test_split(X, y)',
    "print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))",
)
SCORING = """from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB


def evaluate(df, X, y):
    X = SimpleImputer().fit_transform(X)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    print(GaussianNB().fit(X_train, y_train).score(X_test, y_test))
"""
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_drop_a_notebook_measure_its_leak_mend_it_and_see_it_clear(page, http):
    visit(page, "/check").evaluate(DROP, ["loans.ipynb", list(BOOK.encode())])
    finding = page.locator("[data-code]")
    expect(finding).to_contain_text("Cell 1, line 2 puts test answers into a feature")
    expect(page.locator("#at-1-2")).to_contain_text("all rows, with labels")
    assert serious_faults(page) == []

    rng = np.random.RandomState(0)
    table = {"income": rng.normal(size=300), "zip": rng.randint(0, 150, 300), "late": rng.choice(["no", "yes"], 300)}
    table = {"name": "loans.csv", "mimeType": "text/csv", "buffer": pd.DataFrame(table).to_csv(index=False).encode()}
    with page.context.expect_page() as opened:
        page.get_by_label("Add loans.csv and measure it").set_input_files(table)
    means = [opened.value.locator(name) for name in ("#built-mean", "#honest-mean")]
    expect(means[1]).to_contain_text("%", timeout=60_000)
    leaky, honest = (float(mean.inner_text().rstrip("% ")) for mean in means)
    assert leaky > honest + 15

    before = page.locator("#source").input_value()
    page.get_by_role("button", name="Apply this mend").click()
    expect(page.locator("[data-status=clear]")).to_be_visible()
    page.reload()
    expect(page.locator("[data-status=clear]")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    cells = json.loads(download.value.path().read_text())["cells"]
    assert (download.value.suggested_filename, cells[0]["source"]) == ("loans.ipynb", "# Title")
    assert "TargetEncoder" in cells[2]["source"]
    page.get_by_role("button", name="Undo the mend").click()
    expect(finding).to_be_visible()
    expect(page.locator("#source")).to_have_value(before)


@pytest.mark.smoke
def test_drop_a_project_apply_the_mend_download_it_and_run_it(page, tmp_path, referee):
    leaky = twins(3, step="imputer", split="random", layout="project")[0]
    # The step and the split share a function, in a module of their own.
    files = leaky.files | {
        "src/clinic/features.py": 'def prepare(df):\n    return df, df[["age", "dose", "pulse"]], df["ill"]\n',
        "src/clinic/scoring.py": SCORING,
    }
    visit(page, "/check").evaluate(DROP, ["clinic.zip", list(zipped(files))])
    expect(page.locator("[data-code]")).to_contain_text("Line 7 of src/clinic/scoring.py fills gaps from all rows")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Apply this mend").click()
    expect(page.locator("[data-status=clear]")).to_contain_text("The table itself was not checked")
    visit(page, "/").go_back()
    expect(page.locator("[data-status=clear]")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(folder := tmp_path / "in" / "clinic")
    assert [name for name, text in files.items() if (folder / name).read_text() != text] == ["src/clinic/scoring.py"]
    assert referee.prove(folder / "train.py").status == "clear"


def test_without_javascript_on_a_phone(new_page):
    page = new_page(width=360, height=740, java_script_enabled=False)
    page.goto("/check?example=fraud")
    expect(page.locator("[data-code=resampled_before_split]")).to_be_visible()
    source = page.locator("#source")
    source.fill(source.input_value().replace("X, y = smote.fit_resample(X, y)", ""))
    page.get_by_role("button", name="Check my code").click()
    expect(page.locator("[data-status=clear]")).to_be_visible()
