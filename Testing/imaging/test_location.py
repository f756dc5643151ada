from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from scipy import ndimage

import brainrad
from brainrad.core.case import Case, Mask, Region, Scan
from brainrad.core.errors import MaskError, ModelError
from brainrad.core.feature_names import LOCATION_FEATURES
from brainrad.core.recipe import Recipe
from brainrad.features.row import measure
from brainrad.imaging.head import find_head
from brainrad.imaging.skull import shows_skull
from brainrad.imaging.template import fit
from brainrad.imaging.volume import Volume
from Testing.imaging import fossa

RECIPE = Recipe(sequences=("T1",), tumor_includes="", ratios=True, location=True)
HEAD = fit.template()
# The left, posterior and superior mm of each of the template's voxels.
POINTS = fit.moved(np.moveaxis(np.indices(HEAD.depth_mm.shape), 0, -1), HEAD.gray.affine)
POSE = np.eye(4)
POSE[:3] = np.c_[0.75 * np.reshape(sitk.Euler3DTransform((0, 0, 0), 0.3, 0.1, -0.2).GetMatrix(), (3, 3)), (40, -9, 70)]


def scan_of(voxels, tags=None):
    return Scan(Volume(voxels.astype(np.float32), POSE @ HEAD.gray.affine).image(), "T1", tags or {})


@pytest.fixture(scope="module")
def small_head():
    """The template itself, shrunk, turned and moved, so that where everything lies is known."""
    return scan_of(HEAD.gray.array, {"0010|1010": "030M", "0018|0087": "3"})


def with_ball(scan, center, radius=9):
    ball = Volume(np.linalg.norm(POINTS - center, axis=-1) < radius, POSE @ HEAD.gray.affine)
    return Case(scans={"T1": scan}, regions={"tumor": Region(Mask(ball.image(), "ball"))})


@pytest.mark.parametrize(
    ("center", "location", "side"),
    [
        ((0, 24, -32), "brainstem", "midline"),
        ((0, 50, -32), "cerebellum", "midline"),
        ((25, 58, -35), "cerebellum", "left"),
        ((-30, 0, -28), "supratentorial", "right"),
        ((20, 80, 5), "supratentorial", "left"),
    ],
)
def test_a_lesion_is_located_and_the_parenchyma_keeps_clear_of_it(small_head, center, location, side):
    measured = measure(with_ball(small_head, center), RECIPE)
    assert (measured.diagnostics["location"], measured.diagnostics["location_side"]) == (location, side)
    assert measured.features[f"location_{location}"] > 0.9
    assert measured.features["location_from_midline_mm"] == pytest.approx(abs(center[0]), abs=2)
    assert measured.diagnostics["parenchyma_segments"] == "Parenchyma (placed)"
    placed = fit.moved(np.array(measured.outlines[1].center), np.linalg.inv(POSE))
    assert np.linalg.norm((abs(placed[0]), *placed[1:]) - np.array([23, 55, -32])) < 20
    assert np.linalg.norm(placed - center) > 9 + 10


def test_the_scans_facts_and_the_age_in_its_tags_are_recorded(small_head):
    found = measure(with_ball(small_head, (0, 24, -32)), RECIPE).diagnostics
    wanted = {"T1_pixel_mm": 1.5, "T1_slice_mm": 1.5, "T1_field_t": 3, "T1_skull": 1, "age_years": 2.5}
    assert {name: found[name] for name in wanted} == wanted


def test_the_same_voxels_give_the_same_fit_in_any_storage_order(small_head):
    turned = replace(small_head, image=sitk.DICOMOrient(small_head.image, "ASL"))
    first, second = (measure(with_ball(scan, (0, 50, -32)), RECIPE).features for scan in (small_head, turned))
    assert first == pytest.approx(second, rel=1e-9)


def test_a_case_that_is_read_again_with_a_drawn_parenchyma_has_the_same_fit_at_no_cost(small_head, monkeypatch):
    case, recipe = with_ball(small_head, (0, 50, -32)), replace(RECIPE, sequences=("FLAIR", "T1"))
    options = replace(case.options, align="never", accept=("fluid",))
    case = replace(case, scans={"FLAIR": scan_of(np.sqrt(HEAD.gray.array)), "T1": small_head}, options=options)
    placed = measure(case, recipe).features
    monkeypatch.delattr(fit, "_optimize")
    regions = {**case.regions, "parenchyma": with_ball(small_head, (23, 55, -32), 6).tumor}
    drawn = measure(
        replace(case, scans={name: replace(scan) for name, scan in case.scans.items()}, regions=regions), recipe
    )
    assert [drawn.features[name] for name in LOCATION_FEATURES] == [placed[name] for name in LOCATION_FEATURES]


@pytest.mark.parametrize("kind", ["cropped", "test object"])
def test_where_the_template_does_not_fit_location_is_not_checked(small_head, kind):
    ellipsoid = 100.0 * (np.linalg.norm((POINTS - (0, 18, 10)) / (70, 85, 70), axis=-1) < 1)
    scan = replace(small_head, image=small_head.image[:, :, :35]) if kind == "cropped" else scan_of(ellipsoid)
    case = with_ball(scan, (0, 24, -32))
    with pytest.raises(MaskError, match="none can be placed"):
        measure(case, RECIPE)
    drawn = replace(case, regions={**case.regions, "parenchyma": with_ball(scan, (23, 55, -32), 6).tumor})
    measured = measure(drawn, RECIPE)
    assert measured.diagnostics["location"] == "not checked"
    assert np.isnan([measured.features[name] for name in LOCATION_FEATURES]).all()
    prediction = brainrad.predict("posterior-fossa", drawn, ranges=False)
    assert prediction.call
    assert any("location was not checked" in warning for warning in prediction.warnings)


def test_the_parenchyma_avoids_edema_that_is_in_no_mask():
    swollen = (POINTS[..., 0] < 0) & (HEAD.compartments == 2)
    case = with_ball(scan_of(HEAD.gray.array * (HEAD.depth_mm > 0) * np.where(swollen, 1.45, 1)), (0, 0, 30))
    flair = replace(case, scans={"FLAIR": case.scans["T1"]}, options=replace(case.options, accept=("fluid",)))
    assert "placed in the left cerebellum" in " ".join(measure(flair, replace(RECIPE, sequences=("FLAIR",))).notes)


def test_location_goes_from_a_cohort_through_training_to_a_prediction(small_head, tmp_path):
    rng, labels = np.random.default_rng(0), {}
    for number in range(14):
        folder, label = tmp_path / "cohort" / f"p{number}", ("MB", "PA")[number % 2]
        folder.mkdir(parents=True)
        case = with_ball(small_head, np.add((25 * (label == "PA"), 58, -35), rng.uniform(-3, 3, 3)))
        # Another unit makes it another scan, with the same fit.
        sitk.WriteImage(small_head.image * 2.0**number, folder / "t1.nrrd")
        sitk.WriteImage(case.tumor.shared.image, folder / "seg.nrrd")
        labels[folder.name] = label
    brainrad.extract("posterior-fossa", tmp_path / "cohort", out=tmp_path / "table.csv", location=True, jobs=1)
    sheet = pd.DataFrame({"patient": list(labels), "label": list(labels.values())})
    options = {"classifier": "lasso", "repeats": 1, "jobs": 1}
    brainrad.train("posterior-fossa", tmp_path / "table.csv", sheet, **options).model.save(tmp_path / "model.brainrad")
    model = brainrad.load_model(tmp_path / "model.brainrad")
    assert "location_from_midline_mm" in [column.name for column in model.used]

    folder = tmp_path / "cohort" / "p1"
    from_images = brainrad.predict(model, brainrad.read_case({"T1": folder / "t1.nrrd"}, folder / "seg.nrrd"))
    from_table = next(one for one in brainrad.predict_table(model, tmp_path / "table.csv") if one.patient == "p1")
    assert from_images.call == "PA"
    assert from_images.probabilities == pytest.approx(from_table.probabilities)
    assert brainrad.predict(model, with_ball(small_head, (20, 80, 5))).objections[0].check == "location"

    cropped = with_ball(replace(small_head, image=small_head.image[:, :, :35]), (0, 58, -35))
    drawn = replace(cropped, regions={**cropped.regions, "parenchyma": with_ball(small_head, (23, 55, -32), 6).tumor})
    with pytest.raises(ModelError, match="location"):
        brainrad.predict(model, drawn)


def test_the_template_is_small_and_comes_with_its_terms():
    folder = Path(fit.__file__).parent
    assert (folder / "head.npz").stat().st_size < 1_000_000
    assert "Louis Collins" in (folder / "NOTICE.txt").read_text()


@pytest.mark.parametrize(
    ("path", "skull"),
    [("brain1/image.nrrd", True), ("clinical-geometry/t2.nii.gz", True), ("diffusion/adc.nii.gz", False)],
)
def test_a_real_skull_is_seen(data, path, skull):
    volume = Volume.stored(sitk.ReadImage(data / "mri" / path)).oriented()
    assert shows_skull(volume, find_head(volume)) is skull


def test_a_stripped_brain_has_no_skull_in_its_dark_white_matter_or_in_fluid_under_a_thin_rim(data):
    t2, flair = (
        Volume.stored(sitk.ReadImage(data / f"mri/glioma-2/{name}.nii.gz")).oriented() for name in ("t2", "flair")
    )
    contrasty = np.minimum((t2.array / np.median(t2.array[t2.array > 0])) ** 2.5, 2.5)
    depth_mm = ndimage.distance_transform_edt(flair.array > 0)
    rimmed = flair.array * np.where((depth_mm > 1.5) & (depth_mm <= 3), 0.3, 1)
    for volume in (Volume(contrasty, t2.affine), Volume(rimmed, flair.affine)):
        assert shows_skull(volume, find_head(volume)) is False


def test_a_real_stroke_gets_its_ratios_and_no_diagnosis(data):
    prediction = brainrad.predict("posterior-fossa", fossa.real_case(data, "diffusion"))
    assert [objection.check for objection in prediction.objections] == ["location"]
    assert prediction.features["DWI_Ratio"] > 1.2 > 1 > prediction.features["ADC_Ratio"]


@pytest.mark.parametrize("name", fossa.FOURTH_VENTRICLES)
def test_a_real_supratentorial_lesion_gets_no_diagnosis_and_a_parenchyma_like_deep_cerebellum(data, name):
    prediction = brainrad.predict("posterior-fossa", fossa.real_case(data, name), ranges=False)
    assert prediction.objections[0].check == "location"
    for sequence, mean in fossa.deep_cerebellum_means(data, name).items():
        assert prediction.features[f"{sequence}_Parenchyma"] == pytest.approx(mean, rel=0.1)


def test_the_parenchyma_is_placed_where_every_scan_reaches(data):
    case = fossa.real_case(data, "glioma-1")
    flair = case.scans["FLAIR"]
    voxels = Volume.stored(flair.image).oriented()
    ended = Volume(voxels.array * (np.arange(len(voxels.array)) >= 26)[:, None, None], voxels.affine)
    case = replace(case, scans={**case.scans, "FLAIR": replace(flair, image=ended.image())})
    features = brainrad.predict("posterior-fossa", case, ranges=False).features
    for sequence, mean in fossa.deep_cerebellum_means(data, "glioma-1").items():
        assert features[f"{sequence}_Parenchyma"] == pytest.approx(mean, rel=0.1)


@pytest.mark.parametrize(("site", "location"), [("pons", "brainstem"), ("left hemisphere", "cerebellum")])
def test_a_lesion_put_into_a_real_posterior_fossa_is_found_there(data, site, location):
    case = fossa.child(data, "brain1", site, np.random.default_rng(0))
    prediction = brainrad.predict("posterior-fossa", case, ranges=False)
    assert prediction.diagnostics["location"] == location
    assert prediction.call


@pytest.mark.parametrize(
    ("name", "sequence", "site", "seed"),
    [
        pytest.param("glioma-4", "FLAIR", "fourth ventricle", 14, id="too blurred to have edges"),
        pytest.param("clinical-geometry", "T1CE", "right hemisphere", 2, id="scalp that clings to the brain"),
    ],
)
def test_the_cerebellum_is_found_in_a_head_that_is_hard_to_fit(data, name, sequence, site, seed):
    case = fossa.child(data, name, site, np.random.default_rng(seed), [sequence])
    assert brainrad.predict("posterior-fossa", case, ranges=False).diagnostics["location"] == "cerebellum"
