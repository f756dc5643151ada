"""A hospital's export, other tools' files, slipped manifests and the layouts of public collections."""

import json
import shutil

import pytest

from brainrad.cli.main import main
from brainrad.cohort.find import find_cohort
from brainrad.cohort.paths import write_cohort_sheet
from brainrad.cohort.patient import find_patient, read_entry, read_patient
from brainrad.core.case import Role
from brainrad.core.errors import InputError, MaskError
from brainrad.core.options import ExtractOptions, RegionOptions
from brainrad.imaging.place import place
from brainrad.imaging.read import read_scan
from brainrad.studies.catalog import find_study
from brainrad.studies.shipped import load_model
from Testing.cohort.test_find import grid as matched
from Testing.cohort.test_find import only
from Testing.cohort.toys import touch
from Testing.imaging.dicom_files import write_seg
from Testing.imaging.heads import NORMAL, TUMOR, ball, grid, head, mask, voxels, write
from Testing.imaging.test_dicom import write_series

GRID = grid((4.0, 4.0, 8.0))
SPIN_ECHO = {"ScanningSequence": "SE", "ImageType": ["ORIGINAL", "PRIMARY"]}
T1, T2 = SPIN_ECHO | {"RepetitionTime": 500, "EchoTime": 10}, SPIN_ECHO | {"RepetitionTime": 4000, "EchoTime": 100}
# Each series' number, contrast and tags. No description says what it is.
EXPORT = [
    (1, "T1", {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}),
    (2, "T1", T1),
    (3, "T2", T2),
    (4, "FLAIR", T2 | {"InversionTime": 2500, "RepetitionTime": 9000}),
    (5, "T2", T2 | {"DiffusionBValue": 0.0}),
    (5, "DWI", T2 | {"DiffusionBValue": 1000.0}),
    (6, "ADC", {"ImageType": ["DERIVED", "PRIMARY", "DIFFUSION", "ADC"]}),
    (7, "T1CE", T1 | {"ContrastBolusAgent": "Dotarem", "StudyInstanceUID": "1.3"}),
    (8, "T1CE", T1 | {"ContrastBolusAgent": "Dotarem", "ImageType": ["DERIVED", "SECONDARY", "MPR"]}),
]


def add_series(folder, number, sequence, fields):
    fields = {"SeriesNumber": number, "SeriesDescription": "head", **fields}
    write_series(head(sequence, GRID), folder, series=f"1.2.{number}", prefix=f"{sequence}{number}"[::-1], **fields)


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort") / "007"
    for series in EXPORT:
        add_series(folder, *series)
    write_seg({"Tumor": ball(GRID, TUMOR, 13), "Parenchyma": ball(GRID, NORMAL, 9)}, GRID, folder / "Z1", "1.2.2")
    (folder / "._IM0").write_bytes(b"\0\5\x16\7")
    (folder / "viewer.exe").write_bytes(b"MZ")
    return folder


def test_a_mixed_folder_is_sorted_by_its_tags_and_says_why(export):
    entry = only(export.parent, "posterior-fossa")
    numbers = {"T1": 2, "T2": 3, "FLAIR": 4, "DWI": 5, "ADC": 6, "T1CE": 7}
    expected = {sequence: f"#{number} head" for sequence, number in numbers.items()} | {"tumor": "Z1"}
    assert {str(role): path.name for role, path in entry.files.items()} == expected
    assert entry.problems == ()
    said = "\n".join(entry.choices())
    for why in ("#4 head (TR 9000, TE 100, TI 2500 ms)", "#1 head (a localizer)", "#8 head (a reformat", "drawn on T1"):
        assert why in said
    case = read_patient("posterior-fossa", export)
    assert all((voxels(case.scans[name].image) == voxels(head(name, GRID))).all() for name in numbers)


@pytest.mark.parametrize("files_per_folder", [None, 20])
def test_a_folder_for_each_series_or_for_each_few_files_gives_the_same_scans(export, tmp_path, files_per_folder):
    for position, path in enumerate(sorted(export.iterdir())):
        folder = tmp_path / (f"d{position // files_per_folder}" if files_per_folder else f"s{path.name[0]}")
        folder.mkdir(exist_ok=True)
        shutil.copy(path, folder)
    scans = read_patient("posterior-fossa", tmp_path).scans
    assert len(scans) == 6
    assert all((voxels(scan.image) == voxels(head(name, GRID))).all() for name, scan in scans.items())


def test_two_series_for_one_role_are_asked_about_and_can_be_chosen_between(export, tmp_path, capsys):
    folder = shutil.copytree(export, tmp_path / "cohort" / "007")
    add_series(folder, 9, "T2", T2 | {"SeriesDescription": "COR T2/FS"})
    with pytest.raises(InputError, match="T2 could be #3 head or #9 COR T2 FS"):
        read_patient("posterior-fossa", folder)
    assert read_patient("posterior-fossa", folder, choices={"T2": "#9"}).scans["T2"].name.endswith("#9 COR T2 FS")

    write_cohort_sheet(find_cohort("posterior-fossa", folder.parent), sheet := tmp_path / "paths.csv")
    assert "T2 could be" in only(sheet, "posterior-fossa").problems[0]
    sheet.write_text(sheet.read_text("utf-8-sig").replace(f"{folder / '#3 head'} | ", ""))
    entry = only(sheet, "posterior-fossa")
    assert entry.problems == ()
    assert read_scan(entry.files[Role(sequence="T2")]).tags["0008|103e"] == "COR T2/FS"

    command = ["predict", "posterior-fossa", "--folder", str(folder), "--align", "never", "--json"]
    assert main(command) == 2
    assert 'add --t2 "#3"' in capsys.readouterr().err
    assert main([*command, "--t2", "#9"]) == 0
    assert "different studies of one patient" in capsys.readouterr().out


def test_the_series_that_a_dicom_mask_was_drawn_on_needs_no_choosing(export, tmp_path):
    folder = shutil.copytree(export, tmp_path / "007")
    add_series(folder, 9, "T1", T1)
    entry = find_patient(load_model("posterior-fossa"), folder, RegionOptions())
    assert (entry.problems, entry.files[Role(sequence="T1")].name) == ((), "#2 head")


def test_a_dicom_mask_beside_another_mask_is_asked_about(export, tmp_path):
    write(mask(on=GRID), shutil.copytree(export, tmp_path / "007") / "seg.nii")
    assert only(tmp_path).problems == ("tumor could be seg.nii or Z1. Choose one.",)


def test_a_scan_that_is_not_measured_is_fetched_where_the_mask_lies_on_it(tmp_path):
    (folder := tmp_path / "cohort" / "p").mkdir(parents=True)
    other = grid((5.0, 5.0, 5.0))
    for name, image in {"t1c": head("T1CE", GRID), "flair": head("FLAIR", other), "seg": mask(on=other)}.items():
        write(image, folder / f"{name}.nii")
    write_cohort_sheet(find_cohort("csf-dissemination", folder.parent), tmp_path / "paths.csv")
    for source in (folder.parent, tmp_path / "paths.csv"):
        case = read_entry(only(source, "csf-dissemination"), find_study("csf-dissemination").recipe, RegionOptions())
        assert list(case.scans) == ["T1CE", "FLAIR"]


def test_a_brain_mask_or_an_overlay_never_stands_in_for_the_tumor(tmp_path):
    (folder := tmp_path / "p").mkdir()
    images = {"t1ce": head("T1CE", GRID), "t1ce_mask": mask(0, 56, GRID), "t1ce_ROI1": mask(0, 6, GRID)}
    for name, image in (images | {"seg": mask(on=GRID)}).items():
        write(image, folder / f"{name}.nii")
    assert matched(tmp_path) == {"p": {"T1CE": "t1ce.nii", "tumor": "seg.nii"}}
    (folder / "seg.nii").unlink()
    case = read_entry(only(tmp_path), find_study("gbm-vs-met").recipe, RegionOptions())
    with pytest.raises(MaskError, match="mask of the brain"):
        place(case, ["T1CE"])


@pytest.mark.parametrize(
    ("patient", "scan", "outline"),
    [
        ("case-00{}", "case-00{}/t1ce.nii", "case-00{}/seg.nii"),
        ("{}", "images/BR_10{}_t1ce.nii", "labels/mask_10{}.nii"),
        ("P{}", "dicom/export{}/t1ce.nii", "masks/P{}_reader2.nii"),
    ],
)
def test_masks_that_slipped_a_row_are_caught(tmp_path, patient, scan, outline):
    def doubted(owners, **options):
        rows = [f"{patient.format(n)},{scan.format(n)},{outline.format(owner)}" for n, owner in enumerate(owners, 1)]
        (tmp_path / "paths.csv").write_text("\n".join(["ID,Image,Mask", *rows]))
        entries = find_cohort("gbm-vs-met", tmp_path / "paths.csv", ExtractOptions(**options)).entries
        return [bool(entry.doubts) for entry in entries]

    assert doubted([1, 2, 3, 4]) == doubted([1, 3, 4, 2], accept=("owner",)) == [False] * 4
    assert doubted([1, 3, 4, 2]) == [False, True, True, True]


def test_ids_need_not_be_the_numbers_of_the_folders(tmp_path):
    (tmp_path / "paths.csv").write_text(
        "ID,T1CE,Mask\n1,2/se3.nii,2/seg.nii\n2,3/se4.nii,3/seg.nii\n3,1/se4.nii,1/a.nii"
    )
    assert not any(entry.doubts for entry in find_cohort("gbm-vs-met", tmp_path / "paths.csv").entries)


def test_nnunet_names_its_channels_in_dataset_json(tmp_path):
    touch(tmp_path, "imagesTr/c_1_0000.nii", "imagesTr/c_1_0001.nii", "labelsTr/c_1.nii", "predictions/c_1.nii")
    (tmp_path / "dataset.json").write_text(json.dumps({"channel_names": {"0": "FLAIR", "1": "t1gd"}}))
    assert matched(tmp_path) == {"c_1": {"FLAIR": "c_1_0000.nii", "T1CE": "c_1_0001.nii", "tumor": "c_1.nii"}}


def test_upenn_takes_the_corrected_mask_the_stripped_scan_and_the_first_visit(tmp_path):
    for name in ("UPENN-GBM-00001_11", "UPENN-GBM-00001_21"):
        touch(tmp_path, f"images_structural/{name}/{name}_T1GD.nii.gz", f"images_segm/{name}_segm.nii.gz")
        touch(tmp_path, f"images_structural_unstripped/{name}/{name}_T1GD_unstripped.nii.gz")
        touch(
            tmp_path, f"automated_segm/{name}_automated_approx_segm.nii.gz", f"images_DTI/{name}/{name}_DTI_FA.nii.gz"
        )
    first, later = sorted(find_cohort("gbm-vs-met", tmp_path).entries, key=lambda entry: entry.patient)
    assert [path.name[19:] for path in first.files.values()] == ["T1GD.nii.gz", "segm.nii.gz"]
    assert (first.problems, later.left_out) == ((), "This is a later scan of the same person as UPENN-GBM-00001_11.")


def test_ucsf_takes_its_tumor_mask_and_its_labels(tmp_path):
    ends = "T1c T1c_bias ADC DTI_eddy_FA SWI brain_segmentation brain_parenchyma_segmentation tumor_segmentation"
    touch(tmp_path / "UCSF-PDGM-v3/UCSF-PDGM-0004_nifti", *(f"UCSF-PDGM-0004_{end}.nii.gz" for end in ends.split()))
    (tmp_path / "labels.csv").write_text("ID,label\nUCSF-PDGM-004,GBM\n")
    entry = only(tmp_path, "posterior-fossa")
    assert [path.name[15:-7] for path in entry.files.values()] == ["ADC", "T1c", "tumor_segmentation"]
    assert (entry.patient, entry.values) == ("UCSF-PDGM-0004", {"label": "GBM"})
