import json
from dataclasses import replace

import pytest

from brainrad.cohort.cohort import Cohort
from brainrad.cohort.find import find_cohort
from brainrad.cohort.paths import write_cohort_sheet
from brainrad.core.case import Role
from brainrad.core.errors import TableError
from brainrad.core.options import ExtractOptions
from brainrad.core.plain import from_plain, to_plain
from Testing.cohort.toys import touch
from Testing.imaging.heads import head
from Testing.imaging.test_dicom import write_series


def grid(source, study="gbm-vs-met", **options):
    entries = find_cohort(study, source, ExtractOptions(**options)).entries
    return {entry.name: {str(role): path.name for role, path in entry.files.items()} for entry in entries}


def files(entry):
    return {str(role): path for role, path in entry.files.items()}


def only(source, study="gbm-vs-met", **options):
    (entry,) = find_cohort(study, source, ExtractOptions(**options)).entries
    return entry


@pytest.mark.parametrize(
    ("patient", "ends"),
    [("BraTS20_Training_001", "_t1 _t1ce _t2 _flair _seg"), ("BraTS-MET-00002-000", "-t1n -t1c -t2w -t2f -seg")],
)
def test_brats_names_old_and_new(tmp_path, patient, ends):
    files = [f"{patient}{end}.nii.gz" for end in ends.split()]
    touch(tmp_path / "HGG" / patient, *files)
    assert grid(tmp_path) == {patient: dict(zip(("T1", "T1CE", "T2", "FLAIR", "tumor"), files, strict=True))}


def test_a_later_brats_scan_of_the_same_person_is_left_out(tmp_path):
    for scan in ("000", "001"):
        touch(tmp_path / f"BraTS-GLI-00008-{scan}", "t2w.nii.gz", "seg.nii.gz")
    first, later = find_cohort("gbm-vs-met", tmp_path).entries
    assert not first.problems
    assert "same person as BraTS-GLI-00008-000" in later.problems[0]


def test_folders_named_after_classes_give_labels_and_keep_equal_ids_apart(tmp_path):
    touch(tmp_path, *(f"{group}/1/{name}.nii" for group in ("GBM", "mets") for name in ("t2", "seg")))
    entries = find_cohort("gbm-vs-met", tmp_path).entries
    assert {entry.patient: entry.values["label"] for entry in entries} == {"GBM/1": "GBM", "mets/1": "MET"}


@pytest.mark.parametrize("patients", [("p1",), ("p1", "p2")])
def test_two_visits_are_never_two_patients(tmp_path, patients):
    touch(tmp_path, *(f"{p}/{visit}/{n}.nii" for p in patients for visit in ("2020", "2021") for n in ("t2", "seg")))
    entries = find_cohort("gbm-vs-met", tmp_path).entries
    assert [entry.patient for entry in entries] == list(patients)
    assert "T2 could be" in entries[0].problems[0]


def test_files_side_by_side_group_by_the_start_of_their_names(tmp_path):
    touch(tmp_path, "p_1_T1_post.nii", "p_1_mask.nii", "p_10_t2.nii", "p_10_mask.nii", "results/notes.txt")
    assert grid(tmp_path) == {
        "p_1": {"T1CE": "p_1_T1_post.nii", "tumor": "p_1_mask.nii"},
        "p_10": {"T2": "p_10_t2.nii", "tumor": "p_10_mask.nii"},
    }


def test_a_folder_a_role_groups_by_file_name(tmp_path):
    touch(tmp_path, "T2/a.nii", "T2/b.nii", "masks/a.nii", "masks/b_seg.nii")
    assert grid(tmp_path) == {"a": {"T2": "a.nii", "tumor": "a.nii"}, "b": {"T2": "b.nii", "tumor": "b_seg.nii"}}


def test_a_test_folder_is_held_out(tmp_path):
    touch(tmp_path, "train/MET/a/t2.nii", "test/GBM/b/t2.nii")
    values = [entry.values for entry in find_cohort("gbm-vs-met", tmp_path).entries]
    assert values == [{"split": "internal", "label": "GBM"}, {"split": "train", "label": "MET"}]


def test_the_patients_name_hidden_files_and_brain_masks_do_not_mislead(tmp_path):
    touch(tmp_path / "post 患者", "post 患者_t1.nii", "._t1.nii", "brain_mask.nii", "tumor_flair.nii", "Tumor.seg.nrrd")
    assert grid(tmp_path) == {
        "post 患者": {"T1": "post 患者_t1.nii", "FLAIR": "tumor_flair.nii", "tumor": "Tumor.seg.nrrd"}
    }


def test_bids_takes_the_outlined_session_and_no_mask_in_a_template_space(tmp_path):
    anat, derived = "sub-01/ses-{0}/anat/sub-01_ses-{0}_", "derivatives/manual/sub-01/ses-1/anat/sub-01_ses-1_"
    scans = [anat.format(session) + name for session in (1, 2) for name in ("T1w.nii.gz", "ce-gad_T1w.nii.gz")]
    masks = [f"{derived}space-{space}_label-lesion_mask.nii.gz" for space in ("T1w", "MNI152NLin6Asym")]
    touch(tmp_path, *scans, *masks, "derivatives/prep/sub-01/ses-1/anat/sub-01_ses-1_desc-preproc_T1w.nii.gz")
    (tmp_path / "participants.tsv").write_text("participant_id\tdiagnosis\tage\nsub-01\tGBM\tn/a\n")
    entry = only(tmp_path)
    assert files(entry) == {"T1": tmp_path / scans[0], "T1CE": tmp_path / scans[1], "tumor": tmp_path / masks[0]}
    assert (entry.values, entry.options) == ({"label": "GBM", "age": None}, {"drawn_on": "T1"})


def test_dicom_series_are_known_by_their_folder_or_their_description(tmp_path):
    for folder, description in (("AX T2", "x"), ("SE0002", "Ax T1 +C"), ("SE0003", "localizer")):
        (tmp_path / "p" / "study" / folder).mkdir(parents=True)
        series = f"1.{len(description)}"
        write_series(
            head("T2")[:4, :4, :2], tmp_path / "p/study" / folder, series=series, SeriesDescription=description
        )
    touch(tmp_path, "p/seg.nrrd")
    assert grid(tmp_path) == {"p": {"T2": "AX T2", "T1CE": "SE0002", "tumor": "seg.nrrd"}}


def test_readers_and_their_repeats_each_get_an_entry(tmp_path):
    touch(tmp_path / "p", "t2.nii", "seg_readerB.nii", "seg_readerA_repeat.nii", "readerA/seg.nii", "parenchyma.nii")
    found = grid(tmp_path, "posterior-fossa")
    assert list(found) == ["p (reader A)", "p (reader A#2)", "p (reader B)"]
    assert found["p (reader B)"] == {"T2": "t2.nii", "tumor": "seg_readerB.nii", "parenchyma": "parenchyma.nii"}


def test_sequences_keep_their_own_masks(tmp_path):
    touch(tmp_path / "p", "t1.nii", "t1_mask.nii", "T2/image.nii", "T2/label.nii")
    assert grid(tmp_path)["p"] == {
        "T1": "t1.nii",
        "T2": "image.nii",
        "tumor_T1": "t1_mask.nii",
        "tumor_T2": "label.nii",
    }


def test_a_lone_mask_brings_the_scan_that_it_was_drawn_on(tmp_path):
    entry = only(touch(tmp_path, "p/t1c.nii", "p/flair.nii", "p/flair_mask.nii"), "csf-dissemination")
    assert (set(files(entry)), entry.options) == ({"T1CE", "FLAIR", "tumor"}, {"drawn_on": "FLAIR"})


def test_ambiguity_is_a_problem_until_the_user_chooses(tmp_path):
    cohort = find_cohort("gbm-vs-met", touch(tmp_path, "p/t1c.nii", "p/T1_post.nii", "p/seg.nii"))
    assert cohort.entries[0].problems == ("T1CE could be T1_post.nii or t1c.nii. Choose one.",)
    (fixed,) = cohort.with_file(0, Role(sequence="T1CE"), tmp_path / "p/t1c.nii").entries
    assert (fixed.problems, files(fixed)["T1CE"].name) == ((), "t1c.nii")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_saved_matching_reads_back_with_its_problems(tmp_path, suffix):
    folder = touch(
        tmp_path / "cohort",
        *("007/t1.nii", "007/seg_readerA.nii", "007/seg_readerA_repeat.nii", "007/normal.nii", "empty/notes.txt"),
        *(
            "=1+1/t2.nii",
            "=1+1/T2w.nii",
            "=1+1/seg.nii",
            "own/t1.nii",
            "own/t1_roi.nii",
            "own/adc.nii",
            "own/adc_roi.nii",
        ),
    )
    (folder / "labels.csv").write_text(
        'ID,Diagnosis,Age (years),ADC_min,tumor segment\n7,MB,4.5,0.6,"1,4"\n=1+1,EP,,0.7,\n'
    )
    cohort = find_cohort("posterior-fossa", folder)
    assert cohort.entries[0].values == {"label": "MB", "age": 4.5, "ADC_min": 0.6}
    assert cohort.entries[0].options == {"tumor_segment": "1,4"}
    write_cohort_sheet(cohort, tmp_path / f"paths{suffix}")

    def essence(entry):
        values = {name: value for name, value in entry.values.items() if value is not None}
        candidates = {role: set(paths) for role, paths in entry.candidates.items()}
        return replace(entry, values=values, matches=(), others=()), candidates, entry.problems

    again = find_cohort("posterior-fossa", tmp_path / f"paths{suffix}")
    assert list(map(essence, again.entries)) == list(map(essence, cohort.entries))


def test_a_cohort_passes_through_json_unchanged(tmp_path):
    touch(tmp_path, "a/adc.nii", "a/adc_roi.nii", "a/t2.nii", "a/t2w.nii", "a/t2_roi.nii", "b/t2.nii")
    (tmp_path / "labels.csv").write_text("patient,label,ADC,lesion,left out\na,MB,0.6,2.0,\nb,EP,,NA,moved\n")
    cohort = find_cohort("posterior-fossa", tmp_path)
    assert from_plain(Cohort, json.loads(json.dumps(to_plain(cohort)))) == cohort
    first, second = cohort.entries
    assert (first.values["ADC"], first.options, second.left_out) == (0.6, {"lesion": 2}, "moved")


def test_a_patients_own_option_wins_even_where_it_is_the_default(tmp_path):
    (touch(tmp_path, "a/t2.nii") / "labels.csv").write_text("patient,align\na,Auto\n")
    options = only(tmp_path).region_options(ExtractOptions(align="never", lesion=2))
    assert (options.align, options.lesion) == ("auto", 2)


def test_a_sheet_of_paths_starts_at_its_own_folder_and_names_missing_files(tmp_path):
    touch(tmp_path, "a/x.nii", "a/y.nii")
    rows = "Patient ID;T1 post;Mask;T2 signal;label\n1;a\\x.nii;a/y.nii;high;GBM\n2;b/x.nii;a/y.nii;low;MET\n"
    (tmp_path / "paths.csv").write_text(rows)
    good, bad = find_cohort("gbm-vs-met", tmp_path / "paths.csv").entries
    assert files(good) == {"T1CE": tmp_path / "a/x.nii", "tumor": tmp_path / "a/y.nii"}
    assert good.values == {"label": "GBM", "T2 signal": "high"}
    assert "does not exist" in bad.problems[0]


def test_a_column_of_numbers_that_is_named_like_a_sequence_is_clinical(tmp_path):
    (tmp_path / "paths.csv").write_text("patient,T1CE,tumor,ADC\na,x.nii,y.nii,0.6\n")
    assert only(tmp_path / "paths.csv", "csf-dissemination").values == {"ADC": 0.6}


def test_pyradiomics_batch_file_is_a_sheet_of_paths(tmp_path):
    (tmp_path / "batch.csv").write_text("ID,Image,Mask,Label\np,t1.nii,m.nii,2\np,t2.nii,m.nii,2\n")
    entry = only(tmp_path / "batch.csv")
    assert (set(files(entry)), entry.values, entry.options) == ({"T1", "T2", "tumor"}, {}, {"tumor_segment": "2"})


def test_a_label_for_all_fills_the_gaps(tmp_path):
    (touch(tmp_path, "a/t2.nii", "b/t2.nii") / "labels.csv").write_text("patient,label\na,glioblastoma\nb,\n")
    entries = find_cohort("gbm-vs-met", tmp_path, ExtractOptions(values={"Label": "GBM"})).entries
    assert [entry.values["label"] for entry in entries] == ["glioblastoma", "GBM"]


def test_those_in_only_the_folder_or_only_the_labels_are_named(tmp_path):
    touch(tmp_path, "a/t2.nii", "b/t2.nii")
    (tmp_path / "Labels.csv").write_text("patient,label\na,GBM\nc,MET\n")
    notes = find_cohort("gbm-vs-met", tmp_path).notes
    assert notes[2:] == ("Not in Labels.csv, so without a label: b.", "In Labels.csv but not in the cohort: c.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("patient,label\nx,GBM\n", "No patient of labels.csv"),
        ("patient,label\na,GBM\na,MET\n", "line 3: patient a is listed again with another label"),
        ("patient,lesion\na,1.5\n", "line 2: lesion must be a whole number"),
        ("who,label\na,GBM\n", "no patient column"),
        ("patient,diagnosis,outcome\na,GBM,MET\n", "could be diagnosis or outcome"),
    ],
)
def test_a_doubtful_label_sheet_is_refused(tmp_path, text, cause):
    (touch(tmp_path, "a/t2.nii") / "labels.csv").write_text(text)
    with pytest.raises(TableError, match=cause):
        find_cohort("gbm-vs-met", tmp_path)
