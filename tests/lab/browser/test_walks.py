"""Random walks through the builder and a lab. After every step, all that the page shows is about one recipe."""

import copy
import json
import random
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.lab.browser.dragging import open_builder
from tests.support.browsing import settled, visit
from tests.support.building import block, body

STEPS = 40
pytestmark = pytest.mark.slow


def query_of(address):
    return {name: values[0] for name, values in parse_qs(urlsplit(address).query).items()}


class Walk:
    """Keeps its own account of what the page should hold, and of what Undo, Back and Forward lead to."""

    def __init__(self, page, http, seed, pattern, state):
        self.page, self.http, self.random = page, http, random.Random(seed)
        self.history, self.at = [(state, [])], 0
        self.slow, self.held, self.typing_in, self.done = False, [], None, []
        page.clock.install()
        page.route(pattern, lambda route: self.held.append(route) if self.slow else route.continue_())

    @property
    def state(self):
        return copy.deepcopy(self.history[self.at][0])

    def became(self, state, typed_in=None):
        earlier = self.history[self.at][1]
        if state == self.state:
            return
        if typed_in is None or typed_in != self.typing_in:
            earlier, self.at = [*earlier, self.state], self.at + 1
        self.history[self.at :] = [(state, earlier)]
        self.typing_in = typed_in

    def back(self):
        if self.at:
            self.travel(-1)

    def forward(self):
        if self.at + 1 < len(self.history):
            self.travel(1)

    def travel(self, by):
        self.page.evaluate("by => new Promise(done => (addEventListener('popstate', done), history.go(by)))", by)
        self.at, self.typing_in = self.at + by, None

    def slow_down(self):
        self.slow = True

    def answer(self):
        """Every answer that was held up arrives, the oldest last."""
        self.slow = False
        while self.held:
            self.held.pop().continue_()
        if self.page.locator("main[data-state=stopped]").count():
            self.page.get_by_role("button", name=re.compile("Run it again|Go on")).first.click()

    def cancel(self):
        if self.slow and self.page.locator("main[data-state]:not([data-state=stopped])").count():
            self.page.clock.run_for(2500)
            self.page.get_by_role("button", name="Cancel").click()
            expect(self.page.locator("#activity")).to_contain_text("Stopped")
            self.typing_in = self.typing_in if self.page.evaluate("document.activeElement.type === 'text'") else None

    def take(self, *edits):
        actions = [*edits, *edits, self.back, self.back, self.forward, self.slow_down, self.slow_down, self.cancel]
        for action in [*self.random.choices([*actions, self.answer, self.answer], k=STEPS), self.answer]:
            action()
            self.done.append(action.__name__)
            self.check_controls()
            if not self.slow:
                self.page.clock.run_for(700)
                settled(self.page)
                self.check_controls()
                self.check_result()


READ_BLOCKS = """() => [...document.querySelectorAll("#steps > li")].map((item) => ({
    block: item.dataset.block,
    ...Object.fromEntries([...item.querySelectorAll("[data-parameter]:not([data-kind=tick])")]
        .map((control) => [control.dataset, control.type === "checkbox" ? String(control.checked) : control.value])
        .filter(([data, text]) => text !== data.default)
        .map(([data, text]) => [data.parameter, Number(text) || text])),
}))"""


class BuilderWalk(Walk):
    def pick(self, selector):
        """One of the steps that has such a control: its position, and the control."""
        places = self.page.locator("#steps > li").evaluate_all(
            "(all, selector) => all.flatMap((item, i) => item.querySelector(selector) ? [i] : [])", selector
        )
        if not places:
            return None, None
        place = self.random.choice(places)
        return place, self.page.locator("#steps > li").nth(place).locator(selector)

    def move(self):
        recipe, by = self.state, self.random.choice([-1, 1])
        place, button = self.pick(f'[data-move="{by}"]')
        button.click()
        self.typing_in = None
        if 0 <= place + by < len(recipe["steps"]):
            recipe["steps"].insert(place + by, recipe["steps"].pop(place))
            self.became(recipe)

    def add_or_remove(self):
        recipe, name = self.state, self.random.choice(["minmax_scaler", "standard_scaler", "pca"])
        names = [step["block"] for step in recipe["steps"]]
        if name in names and self.random.random() < 0.7:
            self.page.locator(f"#steps > [data-block={name}] [data-remove]").first.click()
            del recipe["steps"][names.index(name)]
        else:
            self.page.locator(f"#palette [data-block={name}] button").click()
            recipe["steps"].insert(names.index("knn"), block(name))
        self.became(recipe)

    def choose(self):
        recipe, (place, menu) = self.state, self.pick("[data-parameter=method]")
        menu.select_option("random" if recipe["steps"][place].pop("method", None) else "stratified")
        recipe["steps"][place] |= {} if menu.input_value() == "random" else {"method": "stratified"}
        self.became(recipe)

    def type(self):
        recipe, (place, field) = self.state, self.pick("[data-parameter=n_neighbors]")
        recipe["steps"][place]["n_neighbors"] = self.random.choice([3, 9, 49, 999])
        field.fill(str(recipe["steps"][place]["n_neighbors"]))
        self.became(recipe, "neighbours")

    def undo(self):
        self.page.locator("#undo").click(force=True)
        earlier, self.typing_in = self.history[self.at][1], None
        if earlier:
            self.at += 1
            self.history[self.at :] = [(earlier[-1], earlier[:-1])]

    def mend(self):
        findings = self.http.post("/api/v1/runs", json=self.state).json().get("findings")
        if self.slow or not findings:
            return
        self.page.locator(".finding a").first.click()
        recipe, order = self.state, [step["block"] for step in findings[0]["mended_steps"]]
        steps = recipe["steps"]
        self.became(recipe | {"steps": [steps.pop([s["block"] for s in steps].index(name)) for name in order]})

    def check_controls(self):
        assert json.loads(query_of(self.page.evaluate("location.href"))["recipe"]) == self.state, " ".join(self.done)
        drawn = self.page.evaluate(READ_BLOCKS)
        assert drawn == self.state["steps"], " ".join(self.done)

    def check_result(self):
        result = self.http.post("/api/v1/runs", json=self.state).json()
        links = self.page.locator("#take-away a[download]").evaluate_all("all => all.map(link => link.href)")
        scores = self.page.locator("#built-mean").all_inner_texts()
        assert scores == ([f"{result['mean']:.1%}"] if "mean" in result else []), " ".join(self.done)
        assert [json.loads(query_of(link)["recipe"]) for link in links] == [self.state] * 2 * len(scores), " ".join(
            self.done
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_through_the_builder(page, http, seed):
    recipe = body("wine", "standard_scaler", "split", "knn", splits=2)
    walk = BuilderWalk(page, http, seed, "**/builder?*", recipe)
    open_builder(page, recipe)
    walk.take(walk.move, walk.add_or_remove, walk.choose, walk.type, walk.undo, walk.mend)


class LabWalk(Walk):
    @property
    def asked(self):
        return {name: value for name, value in self.state.items() if name != "picked"}

    def choose(self):
        name, values = self.random.choice(
            [
                ("fit_on", ["train", "all", "test", "none"]),
                ("arrival", ["all_at_once", "by_group", "by_class", "one_at_a_time"]),
            ]
        )
        value = self.random.choice([value for value in values if value != self.state[name]])
        self.page.locator(f"[name={name}][value={value}]").check()
        self.became(self.state | {name: value})

    def type(self):
        seed = str(self.random.randrange(2, 6))
        self.page.get_by_label("Seed", exact=True).fill(seed)
        self.became(self.state | {"seed": seed}, "seed")

    def pick_a_batch(self):
        """The menu's options change with the arrival."""
        if not self.slow and (menu := self.page.get_by_label("Batch", exact=True)).count():
            self.became(self.state | {"picked": self.state["picked"] + 1})
            others = [at for at in range(menu.locator("option").count()) if at != menu.evaluate("m => m.selectedIndex")]
            menu.select_option(index=self.random.choice(others))

    def step(self):
        self.page.get_by_label("Seed: more").click()
        self.became(self.state | {"seed": str(int(self.state["seed"]) + 1)})

    def check_controls(self):
        controls = self.page.evaluate("Object.fromEntries(new FormData(document.getElementById('lab')))")
        address = self.history[0][0] | query_of(self.page.evaluate("location.href"))
        for shown in (controls, address):
            assert {name: shown[name] for name in self.asked} == self.asked, " ".join(self.done)

    def check_result(self):
        result = self.http.get("/api/v1/experiments/penguins", params=self.asked).json()
        link = self.page.get_by_role("link", name="Download script").get_attribute("href")
        exported = self.http.post("/api/v1/runs", json=json.loads(query_of(link)["recipe"])).json()
        assert self.page.locator(".dots-row.chosen .value").inner_text() == f"{result['mean']:.1%}", " ".join(self.done)
        assert exported["recipe"] == result["recipe"], " ".join(self.done)
        for batch in self.page.locator("#show option:checked").all_inner_texts():
            plotted = self.page.locator("#landing h3").inner_text().partition(": ")[2]
            assert batch in ("Hardest hit", plotted or "All batches"), " ".join(self.done)


@pytest.mark.parametrize("seed", range(2))
def test_a_walk_through_a_lab(page, http, seed):
    state = {"fit_on": "train", "arrival": "all_at_once", "seed": "1", "splits": "3", "picked": 0}
    walk = LabWalk(page, http, seed, "**/labs/penguins?*", state)
    visit(page, "/labs/penguins?splits=3")
    walk.take(walk.choose, walk.type, walk.step, walk.pick_a_batch, walk.pick_a_batch)
