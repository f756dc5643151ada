import pytest

from brainrad.core.errors import MaskError
from brainrad.imaging.segments import Segment, choose_segments


def segments(*names):
    """A name in parentheses is a segment with nothing drawn in it."""
    return [Segment(name.strip("()"), n, id=f"id{n}", empty="(" in name) for n, name in enumerate(names, 1)]


@pytest.mark.parametrize("choice", ["core, RIM", "1,3", "id1,Rim", ["Core", 3], ("id1", "3.0", "Core")])
def test_names_ids_and_label_values_choose_the_same_segments(choice):
    chosen = choose_segments(segments("Core", "Edema", "Rim"), choice, "tumor")
    assert (chosen.names, chosen.absent) == (("Core", "Rim"), ())


def test_a_union_may_lack_a_label_value_but_not_a_name():
    assert choose_segments(segments("Core", "Edema"), "1,4", "tumor").absent == ("4",)
    with pytest.raises(MaskError, match="no segment Rim"):
        choose_segments(segments("Core", "Edema"), "Core,Rim", "tumor")
    with pytest.raises(MaskError, match="no segment 4"):
        choose_segments(segments("Core", "Edema", "Segment_3"), "1,4", "tumor")


@pytest.mark.parametrize(
    ("names", "region", "expected"),
    [
        (("Parenchyma", "Edema", "Tumor"), "tumor", "Tumor"),
        (("Normal", "Edema", "Tumor"), "parenchyma", "Normal"),
        (("Parenchyma", "Segment_2"), "tumor", "Segment_2"),
        (("(Spare)", "Glioma"), "tumor", "Glioma"),
        (("Segment_1",), "parenchyma", "Segment_1"),
        (("Normal",), None, "Normal"),
    ],
)
def test_without_a_choice_the_segments_own_names_decide(names, region, expected):
    assert choose_segments(segments(*names), None, region).names == (expected,)


@pytest.mark.parametrize(
    ("names", "region", "cause"),
    [
        (("Tumor", "Necrosis"), "tumor", "`tumor_segment`"),
        (("Tumor", "Segment_2"), "parenchyma", "`parenchyma_segment`"),
        (("Parenchyma",), "tumor", "no tumor segment"),
        (("(Tumor)", "Parenchyma"), "tumor", "Nothing is drawn in Tumor"),
        ((), "tumor", "Nothing is drawn"),
    ],
)
def test_names_that_do_not_settle_it_are_refused(names, region, cause):
    with pytest.raises(MaskError, match=cause):
        choose_segments(segments(*names), None, region)
