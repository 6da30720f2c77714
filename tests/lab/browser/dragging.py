"""Opening the builder, reading its address, and dragging as a hand does."""

import json
from urllib.parse import parse_qs, quote, urlsplit

from tests.support.browsing import settled, visit


def open_builder(page, recipe):
    return visit(page, f"/builder?recipe={quote(json.dumps(recipe))}")


def in_link(page):
    return json.loads(parse_qs(urlsplit(settled(page).url).query)["recipe"][0])


def check(page, order, findings):
    assert [step["block"] for step in in_link(page)["steps"]] == order
    assert page.locator("#steps > li").evaluate_all("all => all.map(li => li.dataset.block)") == order
    assert page.locator(".finding").evaluate_all("all => all.map(one => one.dataset.code)") == findings


def grip(page, name):
    return page.locator(f"#steps [data-block={name}] [data-grip]")


def spot(locator, down=0.5):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * down


def glide(page, start, end, move):
    for i in range(1, 7):
        move(*(a + (b - a) * i / 6 for a, b in zip(start, end, strict=True)))
        page.wait_for_timeout(20)


def mouse_drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    glide(page, start, end, page.mouse.move)
    page.mouse.up()


def finger_drag(page, start, end, rest=300):
    session = page.context.new_cdp_session(page)

    def touch(kind, *points):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})

    touch("touchStart", start)
    page.wait_for_timeout(rest)
    glide(page, start, end, lambda x, y: touch("touchMove", (x, y)))
    touch("touchEnd")


def step(page, name):
    return page.locator(f"#steps > [data-block={name}]")
