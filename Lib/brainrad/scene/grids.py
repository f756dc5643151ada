"""Voxels between VTK's RAS world and SimpleITK's LPS one."""

import math
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform, vtkTransform
from vtkmodules.vtkImagingCore import vtkImageReslice

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.slice_grid import slice_tolerance
from brainrad.imaging.volume import Volume

# Each is its own inverse.
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_SLICES_FIRST = [2, 1, 0, 3]


def voxels(image: Any) -> Array:
    """Return a view of a scalar vtkImageData, slices first."""
    return numpy_support.vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])


def as_array(matrix: Any) -> Floats:
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])


def to_world(image: Any, ijk_to_ras: Any, node: Any, *, labels: bool = False) -> sitk.Image:
    """Copy `image` to where the views show it, that is, under the transforms of `node`."""
    transform, linear = vtkGeneralTransform(), vtkTransform()
    parent = node.GetParentTransformNode()
    if _only_corrects_rounding(parent):
        parent = parent.GetParentTransformNode()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(parent, None, transform)
    is_linear = slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(transform, linear)
    matrix = as_array(linear.GetMatrix()) @ as_array(ijk_to_ras)
    if parent and not (is_linear and _is_rectangular(matrix)):
        image, matrix = _warp(image, ijk_to_ras, transform, labels=labels), as_array(ijk_to_ras)
    return placed(voxels(image) != 0 if labels else voxels(image), image, matrix).image()


def slice_displacements(transform: Any) -> Floats | None:
    """Return how far each slice's corners move, if this is what the DICOM browser puts on an irregular series."""
    grid = _acquisition_grid(transform)
    return grid and numpy_support.vtk_to_numpy(grid.GetPointData().GetScalars()).reshape(-1, 2, 2, 3)


def _acquisition_grid(transform: Any) -> Any:
    warp = transform and transform.GetTransformToParentAs("vtkOrientedGridTransform", False)
    grid = warp and warp.GetDisplacementGrid()
    return grid if grid and grid.GetDimensions()[:2] == (2, 2) else None


def _only_corrects_rounding(transform: Any) -> bool:
    """The browser adds its transform from 0.001 mm on, and resampling through it would blur the scan for nothing."""
    moves = slice_displacements(transform)
    return moves is not None and np.abs(moves).max() <= slice_tolerance(_acquisition_grid(transform).GetSpacing()[2])


def placed(array: Array, image: Any, ijk_to_ras: Floats) -> Volume:
    """Place `array` where the voxels of `image` are. Their indices need not start at 0."""
    matrix = np.column_stack([ijk_to_ras[:, :3], ijk_to_ras @ [*image.GetExtent()[::2], 1]])
    return Volume(array, (_RAS_TO_LPS @ matrix)[:, _SLICES_FIRST])


def _is_rectangular(matrix: Floats) -> bool:
    axes = matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0)
    return np.allclose(axes.T @ axes, np.eye(3), atol=1e-3)


def _warp(image: Any, ijk_to_ras: Any, transform: Any, *, labels: bool) -> Any:
    """Resample on the image's own lattice, grown to hold all of it.

    Slicer's TransformOrientedImage sizes its output from two corners, which crops an oblique image.
    """
    ras_to_ijk = vtkMatrix4x4()
    vtkMatrix4x4.Invert(ijk_to_ras, ras_to_ijk)
    in_voxels = vtkGeneralTransform()
    in_voxels.PostMultiply()
    for step in (ijk_to_ras, transform, ras_to_ijk):
        in_voxels.Concatenate(step)
    bare = slicer.vtkOrientedImageData()
    bare.ShallowCopy(image)
    bare.SetImageToWorldMatrix(vtkMatrix4x4())
    bounds = [0.0] * 6
    slicer.vtkOrientedImageDataResample.TransformOrientedImageDataBounds(bare, in_voxels, bounds)
    # Bounds come from a few points on each face, so a mask, which costs nothing to pad, gets a margin.
    margin = 8 if labels else 0
    reslice = vtkImageReslice()
    reslice.SetInputData(bare)
    reslice.SetResliceTransform(in_voxels.GetInverse())
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputSpacing(1, 1, 1)
    reslice.SetOutputExtent(
        [math.floor(bound) + margin if index % 2 else math.ceil(bound) - margin for index, bound in enumerate(bounds)]
    )
    if not labels:
        reslice.SetInterpolationModeToLinear()
    reslice.Update()
    return reslice.GetOutput()


def from_image(image: sitk.Image) -> tuple[Any, Any]:
    """Return a vtkImageData with the voxels of `image`, and its IJK-to-RAS matrix."""
    data = vtkImageData()
    data.SetDimensions(image.GetSize())
    array = sitk.GetArrayViewFromImage(image)
    data.AllocateScalars(numpy_support.get_vtk_array_type(array.dtype), 1)
    # NumPy lets other threads run while it copies, and VTK does not.
    voxels(data)[...] = array
    matrix = vtkMatrix4x4()
    matrix.DeepCopy((_RAS_TO_LPS @ Volume.stored(image).affine[:, _SLICES_FIRST]).ravel().tolist())
    return data, matrix


def to_ras(lps: tuple[float, float, float]) -> tuple[float, float, float]:
    return -lps[0], -lps[1], lps[2]
