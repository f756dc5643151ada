"""The names of PyRadiomics' features, by class and in its order."""

from brainrad.core.parameters import FeatureClass
from brainrad.features.engine.glcm import GLCM
from brainrad.features.engine.sizes import GLDM, GLRLM, GLSZM

_SHAPE = """Elongation Flatness LeastAxisLength MajorAxisLength Maximum2DDiameterColumn Maximum2DDiameterRow
    Maximum2DDiameterSlice Maximum3DDiameter MeshVolume MinorAxisLength Sphericity SurfaceArea SurfaceVolumeRatio
    VoxelVolume"""
_SHAPE_2D = """Elongation MajorAxisLength MaximumDiameter MeshSurface MinorAxisLength Perimeter PerimeterSurfaceRatio
    PixelSurface Sphericity"""
_FIRST_ORDER = """10Percentile 90Percentile Energy Entropy InterquartileRange Kurtosis Maximum MeanAbsoluteDeviation
    Mean Median Minimum Range RobustMeanAbsoluteDeviation RootMeanSquared Skewness TotalEnergy Uniformity Variance"""

DEFAULT_FEATURES = {
    "firstorder": tuple(_FIRST_ORDER.split()),
    "glcm": tuple(GLCM),
    "gldm": tuple(GLDM),
    "glrlm": tuple(GLRLM),
    "glszm": tuple(GLSZM),
    "ngtdm": ("Busyness", "Coarseness", "Complexity", "Contrast", "Strength"),
    "shape": tuple(_SHAPE.split()),
    "shape2D": tuple(_SHAPE_2D.split()),
}
# These follow from others, and are computed only when a parameter file names them.
OPTIONAL_FEATURES = {
    "firstorder": ("StandardDeviation",),
    "shape": ("Compactness1", "Compactness2", "SphericalDisproportion"),
    "shape2D": ("SphericalDisproportion",),
}
# A parameter file may name these, but PyRadiomics gives no value for them.
REMOVED_FEATURES = {
    "glcm": ("Dissimilarity", "Homogeneity1", "Homogeneity2", "SumVariance"),
    "gldm": ("DependencePercentage", "GrayLevelNonUniformityNormalized"),
}


def chosen_names(chosen: FeatureClass) -> tuple[str, ...]:
    return chosen.features or DEFAULT_FEATURES[chosen.name]
