from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo.analysis.timeline import TimelineBuilder, find_time_column
from sesgo.errors import InputError


def timeline(cells, order=None):
    builder = TimelineBuilder("when")
    for cell in cells:
        builder.add(cell)
    return builder.build(np.arange(len(cells)), order, "posts.csv")


def hours(*cells, order=None):
    return [str(hour) for hour in timeline(cells, order).hours]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-19T14:05:00Z", "2024-03-19 14:05:00.123+01:00", "2024/3/19 2:05 PM", "19.03.2024 14:05"),
        *("3/19/24 2:05:00 pm", "19/03/2024 2:05 p. m.", "19/03/24 14:05", "Tue Mar 19 14:05:00 +0000 2024"),
        *(
            "Tue, 19 Mar 2024 14:05:00 -0500",
            "March 19th, 2024 at 2:05pm",
            "19-Mar-24 14:05",
            "20240319T140500Z",
        ),
        *("martes, 19 de marzo de 2024, 14:05", "1710857100", "1710857100000", "1710857100.5", "45370,587"),
        *("2024/03/19 2:05:00 p.m. GMT+1", "14:05 19/03/2024"),
    ],
)
def test_a_time_is_read_however_it_is_spelled(cell):
    assert hours(cell) == ["2024-03-19T14"]


@pytest.mark.parametrize(
    "cell", ["mar, 1 oct 2024", "Oct 2024", "2024-10", "10/2024", "20241001", "1 OCT. 2024"]
)
def test_a_date_without_a_clock_or_a_day_is_read_as_its_start(cell):
    assert hours(cell) == ["2024-10-01T00"]


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %B %Y %H:%M"]),
)
def test_one_telling_date_settles_the_order_of_a_column(moment, spelling):
    cells = moment.strftime(spelling), datetime(2024, 1, 25).strftime(spelling)
    assert hours(*cells)[0] == moment.strftime("%Y-%m-%dT%H")


@given(st.text("0123456789-/:., TZe+mar²٣", max_size=30))
def test_any_cell_is_a_date_or_undated(cell):
    dated = timeline([cell, "2024-01-25"], "dmy").hours
    assert np.isnat(dated[0]) or 1900 <= dated[0].item().year < 2100


@pytest.mark.parametrize(
    "cells", [("03/04/2024", "05/04/2024"), ("25/01/2024", "01/25/2024"), ("24-03-05", "24-03-17")]
)
def test_an_unclear_order_is_never_guessed(cells):
    with pytest.raises(InputError, match=r"'when' of posts\.csv.*--date-order"):
        hours(*cells)


def test_the_order_can_be_given():
    assert hours("03/04/2024", "soon", "0", order="mdy") == ["2024-03-04T00", "NaT", "NaT"]


def test_the_time_column_is_found_by_name_and_by_content():
    row = {"likes": 45000, "version": "1.2.24", "time": "14:05", "user_created": "2011-01-01"}
    assert find_time_column([row]) is None
    assert find_time_column([row | {"enviado": "19/03/2024"}]) == "enviado"
    assert find_time_column([row | {"seen": "2024-05-01", "Fecha de envío": 45370}]) == "Fecha de envío"


@pytest.mark.parametrize(
    ("last", "unit", "first_name", "periods"),
    [
        ("2024-01-03 05:00", "hour", "2024-01-03 00:00", 6),
        ("2024-01-04", "day", "2024-01-03", 2),
        ("2024-06-02", "week", "2024-01-01", 22),
        ("2026-01-01", "month", "2024-01", 25),
        ("2040-01-01", "year", "2024", 17),
    ],
)
def test_periods_fit_the_span_and_leave_no_gap(last, unit, first_name, periods):
    found = timeline(["2024-01-03", last, ""])
    groups = found.periods(found.fitting_unit())
    assert (found.fitting_unit(), groups.names[0]) == (unit, first_name)
    assert groups.codes.tolist() == [0, periods - 1, periods]
