import json
import os
import re
import subprocess

import pytest
from conftest import RAGENT, ROOT
from playwright.sync_api import expect

RUN = ("run", "--virtual-time")
CROWD = {
    "mas.toml": "[agents.boss]\n[agents.worker]\ncount = 99\n",
    "boss.asl": """!start.
+!start <- .broadcast(tell, cfp(job)).
+bid(P)[source(W)] : .substring("7", W)
   <- .send(W, achieve, work(P)).
+bid(_)[source(W)] <- .send(W, tell, rejected).
""",
    "worker.asl": """+cfp(_)[source(B)] <- .send(B, tell, bid(5)).
+!work(P)[source(B)] <- !!report(B, P).
+!report(B, P) : .my_name(Me)
   <- !note(Me); .wait(P); .send(B, tell, done(P)).
+!note(Me) <- +hired(Me, "Yes").
""",
}


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def go_to_end(page):
    page.focus("#time")
    page.keyboard.press("End")


@pytest.mark.parametrize(
    ("search", "choice"),
    [(["--explore"], "payment(1,10) arrives before"), (["--seeds", "100"], "accept(1,book,10) takes longer")],
)
def test_the_page_of_a_failed_test_says_why(view, search, choice):
    page = view("test", "kqml.scenario", *search, folder=ROOT / "agents/race")
    assert texts(page, "h3") == ["Failed: a buyer who pays gets the book"]
    assert texts(page, ".failed, .found") == [
        ":expect buyer: shipment(1, book)",
        "buyer has no belief called `shipment`",
    ]
    [chosen] = texts(page, ".choices li")
    assert choice in chosen and sum("★" in it for it in texts(page, ".message text")) == 1
    page.click(".story button:has-text('a plan for +payment')")
    assert texts(page, "#why mark") == ["+payment(Id, Amount)[source(Buyer)]\n"]
    assert "// The mistake" in texts(page, ".own pre")[0]
    assert texts(page, ".causes button")[1:3] == [
        "seller gets from buyer: tell: payment(1,10)",
        "buyer sends to seller: tell: payment(1,10)",
    ]


def test_a_run_opens_at_its_start_and_a_crowd_is_folded_and_filtered(view):
    page = view(*RUN, files=CROWD)
    expect(page.locator("#summary")).to_contain_text("100 agents, 316 messages")
    assert page.input_value("#time") == "0" and page.is_visible("text=Legend")
    assert texts(page, ".lifeline text") == ["boss", "99 × worker"]
    for field, value, count in [
        ("#message", "done", 19),
        ("#text", "WORK(5", 19),
        ("#agent", "worker7", 4),
        ("#agent", "worker1, worker2", 6),
    ]:
        page.fill(field, value)
        assert texts(page, "#count") == [f"{count} of 316 messages"]
        page.fill(field, "")
    page.click(".message text:has-text('to worker17 ')")
    page.click("text=Follow the talk of boss and worker17")
    assert texts(page, ".lifeline text") == ["boss", "worker17"]
    assert texts(page, ".message text") == ["tell: cfp(job)", "tell: bid(5)", "achieve: work(5)", "tell: done(5)"]


def test_a_belief_leads_back_through_its_goals_to_a_message(view):
    page = view(*RUN, files=CROWD)
    go_to_end(page)
    page.click("#tab-state")
    page.fill("#find", 'HIRED(worker97, "yes')
    assert texts(page, "#minds summary") == ["worker97"]
    page.click("#minds .beliefs button")
    assert texts(page, "#why mark") == ['+!note(Me) <- +hired(Me, "Yes").\n']
    assert texts(page, ".causes button")[:10] == [
        "worker97 starts a plan for +!note(worker97)",
        "worker97 starts a plan for +!report(boss,5)",
        "worker97 starts the goal report beside its plan",
        "worker97 starts a plan for +!work(5)",
        "worker97 gets from boss: achieve: work(5)",
        "boss sends to worker97: achieve: work(5)",
        "boss starts a plan for +bid(5)",
        texts(page, ".causes button:has-text('boss believes bid(5)')")[0],
        "boss gets from worker97: tell: bid(5)",
        "worker97 sends to boss: tell: bid(5)",
    ]


def test_labels_stay_in_view_and_panels_keep_their_place(view):
    page = view(*RUN, files=CROWD)
    page.uncheck("#fold")
    page.evaluate("document.getElementById('diagram').scrollTo(5000, 1200)")
    expect(page.locator(".lifeline text", has_text="worker31")).to_be_visible()
    boxes = [it.bounding_box() for it in page.locator(".message text").all()]
    assert len(boxes) > 10 and all(0 <= it["x"] and it["x"] + it["width"] < 850 for it in boxes)
    go_to_end(page)
    page.click("#tab-state")
    page.evaluate("document.getElementById('state').scrollTop = 700")
    page.focus("#time")
    for key in ["ArrowLeft", "Home", "End"]:
        page.keyboard.press(key)
        assert page.evaluate("document.getElementById('state').scrollTop") == 700


def test_back_and_reload_keep_the_controls_and_the_view_together(view):
    page = view(*RUN, files=CROWD)
    page.fill("#agent", "worker7")
    page.click(".message text:has-text('done(5)')")
    step = page.input_value("#time")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#agent"), page.input_value("#time"), texts(page, "#count")) == (
        "worker7",
        step,
        ["4 of 316 messages"],
    )
    assert texts(page, ".own button") == ["worker7 sends to boss: tell: done(5)"]
    page.go_back()
    expect(page.locator("#time")).to_have_value("0")
    page.go_back()
    expect(page.locator("#count")).to_have_text("316 of 316 messages")
    assert page.input_value("#agent") == ""


def test_the_keyboard_alone_is_enough(view):
    page = view(*RUN, folder=ROOT)
    keys = page.keyboard
    keys.press("Tab")
    keys.type("alice")
    while page.evaluate("document.activeElement.id") != "diagram":
        keys.press("Tab")
    # Three offers are sent before the first arrives.
    for _ in range(4):
        keys.press("ArrowRight")
    keys.press("Enter")
    assert texts(page, ".own button")[0].startswith("alice gets from seller: offer(")
    for _ in range(5):
        keys.press("Tab")
    assert page.evaluate("document.activeElement.textContent").startswith("seller sends to alice")
    keys.press("Enter")
    assert "!attempt(" in texts(page, "#why mark")[0] or "!enact(" in texts(page, "#why mark")[0]
    keys.press("Shift+Tab")
    keys.press("ArrowLeft")
    assert texts(page, "#minds summary") == ["alice/Buyer", "seller/Seller"]


def test_an_enactment_shows_its_commitments_with_their_deadlines(view):
    page = view(*RUN, folder=ROOT / "agents/ebusiness-commitments")
    page.fill("#enactment", "lamp")
    assert [it.split("(")[0] for it in texts(page, ".message title") if "due" not in it][:3] == [
        "offer",
        "accept",
        "payment",
    ]
    page.locator(".message text", has_text="pending(delivery(seller,buyer,lamp)), due at 5 s").last.click()
    page.click("#tab-state")
    assert "pending(delivery(seller,buyer,lamp)), due at 5 s, in 5 s" in texts(page, ".commitments button")


def test_the_grid_and_the_plots_follow_the_slider(view):
    page = view(*RUN, folder=ROOT / "agents/epidemic")
    page.click("#tab-results")

    def seen():
        return (
            texts(page, ".layer"),
            texts(page, ".value"),
            page.evaluate("document.querySelector('#grid canvas').toDataURL()"),
        )

    first = seen()
    page.fill("#time", str(int(page.get_attribute("#time", "max")) // 2))
    assert all(before != after for before, after in zip(first, seen()))
    assert page.locator(".series").count() > 0


def test_text_stays_text_in_its_order_and_in_its_box(view):
    markup = "</script><img src=x onerror=window.hacked=1>]]>&lt;"
    source = f'!go. +!go <- .print("{markup}"); .send(b, tell, f("אבג", 1, "דהו")). // {markup}'
    files = {"mas.toml": "[agents.a]\n[agents.b]", "a.asl": source, "b.asl": ""}
    page = view(*RUN, files=files, edit=lambda trace: trace.replace('"b"', '"名前😀名前😀名前"'))
    go_to_end(page)
    page.click("#tab-state")
    assert texts(page, ".output button") == [markup]
    page.click(".message text")
    assert markup in texts(page, "#why mark")[0] and page.evaluate("[window.hacked ?? 0, document.images.length]") == [
        0,
        0,
    ]
    lefts = page.evaluate("""() => { const text = document.querySelector('.message text');
        return ['א', '1', 'ד'].map(it => text.getExtentOfChar(text.textContent.indexOf(it)).x) }""")
    assert lefts == sorted(lefts)
    box, name = (page.locator(f".lifeline {part}").last.bounding_box() for part in ["rect", "text"])
    assert box["x"] < name["x"] and name["x"] + name["width"] < box["x"] + box["width"]


@pytest.mark.parametrize(("dropped", "look"), [('"receive"', ".lost"), ('"receive"|"finish"', ".under-way")])
def test_only_a_whole_trace_shows_a_message_as_lost(view, dropped, look):
    def edit(trace):
        return "".join(line for line in trace.splitlines(True) if not re.search(dropped, line))

    page = view(*RUN, "a.asl", files={"a.asl": "!go. +!go <- .send(a, tell, x)."}, edit=edit)
    assert page.locator(".lost, .under-way").count() == page.locator(look).count() == 1


def test_a_long_run_holds_only_what_is_in_view(view):
    def edit(_):
        events = [
            {"time": n, "agent": agent, "event": event, "from": "a", "to": "b", "id": n, "content": f"m({n})"}
            for n in range(70_000)
            for agent, event in [("a", "send"), ("b", "receive")]
        ]
        return "\n".join(map(json.dumps, [{"format": "ragent-trace", "version": 1}, *events]))

    page = view(*RUN, "a.asl", files={"a.asl": ""}, edit=edit)
    page.fill("#time", "139000")
    assert "m(69500)" in texts(page, ".message title") and page.locator("*").count() < 1000


def test_on_paper_the_diagram_has_more_than_one_screen_at_full_size(view):
    page = view(*RUN, files=CROWD)
    assert page.pdf().count(b"/Type /Page\n") > 5
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".message").count() == 316 and page.get_attribute("#canvas", "width") == "900"


def test_a_live_run_is_watched_paused_and_stepped_under_the_operator_s_token(page, tmp_path):
    (tmp_path / "mas.toml").write_text("[agents.a]\n[agents.b]\n[agents.c]\n")
    (tmp_path / "a.asl").write_text("!tick(1). +!tick(N) <- .send(b, tell, tick(N)); .wait(50); !tick(N + 1).")
    (tmp_path / "b.asl").write_text("+tick(N)[source(a)] <- .record(seen(N)); .send(a, signal, tock).")
    (tmp_path / "c.asl").write_text("secret(1).")
    command = [RAGENT, "run", "--listen", "0", "--trace", "t.jsonl"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"RAGENT_TOKEN": "key"}, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            response = page.goto(run.stderr.readline().split()[2])
            assert response.status == 401 and "secret(1)" not in response.text()
            for token, says in [("wrong", "not the operator's token"), ("key", "Running")]:
                page.fill("#token", token)
                page.keyboard.press("Enter")
                expect(page.locator("#connection")).to_contain_text(says, timeout=30_000)
            expect(page.locator("#count")).to_have_text(re.compile(r"^\d\d+ of"), timeout=30_000)
            page.click("#pause")
            expect(page.locator("#connection")).to_have_text("Paused", timeout=30_000)
            page.wait_for_timeout(1000)
            paused = page.get_attribute("#time", "max")
            page.wait_for_timeout(1000)
            assert page.get_attribute("#time", "max") == paused
            for _ in range(3):
                page.click("#step")
                page.wait_for_timeout(100)
            expect(page.locator("#time")).not_to_have_attribute("max", paused, timeout=30_000)
            assert int(page.get_attribute("#time", "max")) < int(paused) + 20
            page.click("#tab-state")
            assert "secret(1)" in texts(page, ".beliefs button") and page.is_visible("#tab-results")
            page.click("#pause")
            expect(page.locator("#connection")).to_have_text("Running", timeout=30_000)
        finally:
            run.terminate()
    expect(page.locator("#connection")).to_contain_text("has ended", timeout=30_000)
    assert (tmp_path / "t.jsonl").read_text().count('"event":"start"') == 3
