import itertools
import json

import pytest

from brainrad.core.errors import ImageError
from brainrad.features.row import measure
from brainrad.imaging import tags
from brainrad.imaging.identity import check_same_examination, identity_digest, without_identity
from Testing.imaging.heads import RATIOS, case

HEADER = {
    tags.PATIENT_NAME: "Marker^Anna",
    tags.PATIENT_ID: "MARKER-4711",
    tags.BIRTH_DATE: "19700412",
    tags.STUDY: "1.2.826.0.1.19700412.7",
    tags.DESCRIPTION: "T2 post Marker",
    tags.MODALITY: "MR",
    "0008|0080": "Marker Hospital",
}


def shows_identity(text):
    return "marker" in text.lower() or "19700412" in text


def test_reduced_tags_hold_no_identity_and_reduce_to_themselves():
    reduced = without_identity(HEADER)
    assert not shows_identity(json.dumps(reduced))
    assert without_identity(reduced) == reduced
    assert reduced[tags.MODALITY] == "MR"


def test_many_birth_dates_share_a_digest_so_none_can_be_read_back():
    digests = [identity_digest({tags.BIRTH_DATE: f"{year}0412"}, tags.BIRTH_DATE) for year in range(1970, 1990)]
    assert len(set(digests)) <= 16


@pytest.mark.parametrize(("first", "second"), list(itertools.product([dict, without_identity], repeat=2)))
def test_saved_and_freshly_loaded_tags_are_compared_alike(first, second):
    check_same_examination({"T2": first(HEADER), "ADC": second(HEADER | {tags.PATIENT_NAME: "MARKER^ANNA^^ "})})
    check_same_examination({"T2": first(HEADER), "ADC": second(HEADER | {tags.PATIENT_ID: ""})})
    for key in (tags.PATIENT_ID, tags.PATIENT_NAME, tags.BIRTH_DATE):
        with pytest.raises(ImageError, match="patients") as refusal:
            check_same_examination({"T2": first(HEADER), "ADC": second(HEADER | {key: "19810101"})})
        assert not shows_identity(str(refusal.value))


def test_two_studies_pass_only_as_one_visit_of_one_patient():
    first, second = HEADER | {tags.STUDY_DATE: "20200101"}, HEADER | {tags.STUDY: "1.9", tags.STUDY_DATE: "20200102"}
    for reduce in (dict, without_identity):
        (warning,) = check_same_examination({"T2": reduce(first), "T1CE": second})
        assert "different studies of one patient" in warning
    for other, cause in ((second | {tags.STUDY_DATE: "20200301"}, "60 days apart"), ({tags.STUDY: "1.9"}, "nothing")):
        with pytest.raises(ImageError, match=cause):
            check_same_examination({"T2": first, "T1CE": other})
        assert "overruled" in check_same_examination({"T2": first, "T1CE": other}, ["studies"])[0]


def test_neither_a_case_nor_its_measurement_prints_an_identity():
    patient = case(tags={"T2": HEADER})
    assert not shows_identity(repr((patient, patient.scans, measure(patient, RATIOS))))
