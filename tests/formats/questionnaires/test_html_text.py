import pytest

from mirrorpoll.formats.questionnaires.html_text import plain_text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Very <u>un</u>likely to pay $<b>5</b>", "Very unlikely to pay $5"),
        ("<p>Which?</p><ul><li>Parks</li><li>Roads</li></ul>", "Which?\nParks\nRoads"),
        ("one\n two&nbsp;&amp; <5<br>three", "one two & <5\nthree"),
        ("<style>b {}</style><table><tr><td>a</td><td>b</td></tr></table>", "a b"),
        ("<![if !supportLists]>1.<![endif]> First", "1. First"),
    ],
)
def test_html_reads_as_a_browser_shows_it(html, text):
    assert plain_text(html) == text
