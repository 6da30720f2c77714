"""Your code, as a student uses it."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.codecheck.test_bad_input import notebook
from tests.support.browsing import serious_faults, visit

BOOK = notebook(
    'df = pd.read_csv("loans.csv")\ndf["risk"] = df.groupby("zip")["late"].transform("mean")',
    'X, y = df.drop(columns=["late", "zip"]), df["late"]\nX_train, X_test, y_train, y_test = train_test_split(X, y)',
    "print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))",
)
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "loans.ipynb"));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_drop_a_notebook_measure_its_leak_mend_it_and_see_it_clear(page, http):
    visit(page, "/check").evaluate(DROP, BOOK)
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

    lines = page.locator("#source").input_value().split("\n")
    lines = [line for line in lines if line not in finding.locator("del").all_text_contents()]
    at = lines.index("# %% Cell 3")
    lines[at:at] = finding.locator("ins").all_text_contents()
    page.locator("#source").fill("\n".join(lines))
    expect(page.locator("[data-status=clear]")).to_be_visible()
    expect(page.locator("#source")).to_be_focused()


def test_without_javascript_on_a_phone(new_page):
    page = new_page(width=360, height=740, java_script_enabled=False)
    page.goto("/check?example=fraud")
    expect(page.locator("[data-code=resampled_before_split]")).to_be_visible()
    source = page.locator("#source")
    source.fill(source.input_value().replace("X, y = smote.fit_resample(X, y)", ""))
    page.get_by_role("button", name="Check my code").click()
    expect(page.locator("[data-status=clear]")).to_be_visible()
