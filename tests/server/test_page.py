import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def check(page, text):
    page.get_by_label("Post", exact=True).first.fill(text)
    with page.expect_response("**/v1/predict") as answer:
        page.keyboard.press("Control+Enter")
    return answer.value.json()


def test_a_post_is_checked_by_keyboard_alone_with_nothing_from_outside(page, server):
    urls, errors = [], []
    page.on("request", lambda request: urls.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    response = page.goto(server.url)
    expect(page.locator("#post")).to_be_focused()
    page.keyboard.type("Women cannot drive")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_have_text("Sexist")
    (result,) = server.predict(["Women cannot drive"]).json["results"]
    expect(page.locator("details[open] li")).to_have_count(len(result["scores"]["category"]))
    category = result["labels"]["category"].replace("-", " ")
    expect(page.locator("details[open] .chosen")).to_contain_text(category, ignore_case=True)
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert all(url.startswith(f"{server.url}/") for url in urls)
    assert errors == []


def test_marks_fall_on_the_evidence_after_emoji_and_markup_stays_text(page, server):
    text = "🙂🙂 <b>Women</b> cannot drive & belong in the kitchen <img src=x>"
    page.goto(server.url)
    (result,) = check(page, text)["results"]
    expect(page.locator("#verdict")).to_have_text("Sexist")
    assert result["evidence"]
    assert page.locator("mark").all_text_contents() == [span["text"] for span in result["evidence"]]
    assert page.locator("#text").text_content() == text
    assert page.locator("#text :not(mark)").count() == 0


def test_a_meme_can_be_dropped_or_chosen_and_a_broken_one_is_not_judged(page, server, meme):
    caption, image = meme
    page.goto(server.url)
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "meme.png", { type: "image/png" }));
            return transfer;
        }""",
        list(image),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#text")).to_have_text(caption)
    expect(page.locator("#preview")).to_have_js_property("naturalWidth", 300)

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a meme").press("Enter")
    chooser.value.set_files({"name": "cut.png", "mimeType": "image/png", "buffer": image[:200]})
    expect(page.locator("#verdict")).to_have_text("Not judged")
    expect(page.locator("#summary")).to_contain_text("damaged")
    expect(page.locator("#gauge")).to_be_hidden()


def test_the_page_asks_for_the_key_and_fits_a_phone(page, locked_server):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(locked_server.url)
    check(page, "Good morning to all of you, what a lovely day it is " + "a" * 80)
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type(locked_server.key)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_have_text("Not sexist")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
