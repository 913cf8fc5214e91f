from dataclasses import replace

from streamtext.records import Field
from streamtext.viewers.web.charts import Charts
from streamtext.viewers.web.feed import Feed
from tests.outputs.scripted import line, play
from tests.support import result, word

ELSEWHERE = (10, 10, 90, 40)


def entries(results, by="line"):
    """Newest first, as on the page."""
    feed = Feed(by)
    for one in results:
        feed.write(one)
    return sorted(feed.since(0)[0], key=lambda entry: -entry["id"])


def test_a_sign_keeps_its_first_time_while_more_lines_pass_than_the_feed_holds(monkeypatch):
    monkeypatch.setattr("streamtext.viewers.web.feed.MAX_GONE", 5)
    passing = [line(text, i + 1, i + 1, i + 2) for i, text in enumerate("abcdefghijkl")]
    *recent, sign = entries(play([line("Sign", 0, 99, 1, ELSEWHERE), *passing], 20))
    assert (sign["text"], sign["first"], sign["inView"]) == ("Sign", 0, True)
    assert [entry["text"] for entry in recent] == [*"lkjih"]


def test_a_clock_is_one_entry_that_keeps_its_earlier_values():
    ticks = [line(f"Tue 12:00:{i:02}", 2 * i, 2 * i + 1, i + 1) for i in range(30)]
    (clock,) = entries(play(ticks, 60))
    assert (clock["text"], clock["first"], clock["inView"]) == ("Tue 12:00:29", 0, True)
    assert [value["text"] for value in clock["earlier"]] == [tick.text for tick in ticks[:-1]]


def test_a_tick_that_is_announced_after_its_successor_does_not_replace_it():
    brief, current = line("12:00", 0, 0, 1), line("12:01", 1, 9, 2)
    first = replace(result(1), announced=(current,), in_view=(current,))
    (clock,) = entries([first, replace(first, announced=(brief,), ended_lines=(brief,))])
    assert (clock["text"], clock["first"], clock["inView"]) == ("12:01", 0, True)


def test_numbers_in_another_place_or_much_later_are_entries_of_their_own():
    lines = [line("12", 0, 1, 1), line("13", 2, 3, 2, ELSEWHERE), line("14", 100, 101, 3)]
    assert [entry["text"] for entry in entries(play(lines, 103))] == ["14", "13", "12"]


def test_by_word_each_word_is_an_entry_in_reading_order():
    words = word("Fire", (10, 10, 90, 40), 1), word("exit", (100, 10, 180, 40), 2)
    listed = entries([result(0, *words), result(1, words[0])], "word")
    assert [(e["text"], e["inView"]) for e in listed] == [("Fire", True), ("exit", False)]


def test_a_chart_gets_each_change_once_with_gaps_where_there_is_no_value():
    charts = Charts()
    for index, value in enumerate([1.5, 1.5, None, 2.0]):
        volts = Field("volts", "number", value and str(value), value, 0.9, word("").quad)
        charts.write(replace(result(index), fields=frozendict(volts=volts)))
    points, serial = charts.since(0)
    assert [(p["time"], p["value"]) for p in points] == [(0, 1.5), (0.08, None), (0.12, 2.0)]
    assert charts.since(serial)[0] == []
