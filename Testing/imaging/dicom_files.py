"""Write enhanced MR, SEG and RTSTRUCT files of the patient that `write_series` writes."""

import numpy as np
import pydicom

from Testing.imaging.heads import voxels


def item(**fields):
    dataset = pydicom.Dataset()
    dataset.update(fields)
    return dataset


def _save(path, kind, modality, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset = item(SOPClassUID=kind, SOPInstanceUID=pydicom.uid.generate_uid(), Modality=modality, PatientID="A-17")
    dataset.update({"PatientName": "Doe^Jane", "StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.7"} | fields)
    dataset.file_meta = pydicom.FileMetaDataset(item(TransferSyntaxUID=pydicom.uid.ExplicitVRLittleEndian))
    dataset.save_as(path, enforce_file_format=True)


def _frames(image, slices, groups, bits, pixels):
    cosines = np.reshape(image.GetDirection(), (3, 3)).T[:2].ravel().round(8).tolist()
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=cosines)],
        PixelMeasuresSequence=[item(PixelSpacing=list(image.GetSpacing()[1::-1]))],
    )
    positions = (np.round(image.TransformIndexToPhysicalPoint((0, 0, int(z))), 5).tolist() for z in slices)
    each = [
        item(PlanePositionSequence=[item(ImagePositionPatient=position)], **group)
        for position, group in zip(positions, groups, strict=True)
    ]
    return {
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": each,
        "NumberOfFrames": len(each),
        "Rows": image.GetHeight(),
        "Columns": image.GetWidth(),
        "SamplesPerPixel": 1,
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": 0,
        "PhotometricInterpretation": "MONOCHROME2",
        "PixelData": pixels,
    }


def write_enhanced(image, path, slopes=None, **fields):
    """The frames run from the last slice to the first."""
    order = np.arange(image.GetDepth())[::-1]
    scales = [item(RescaleSlope=1 if slopes is None else float(slopes[z]), RescaleIntercept=0) for z in order]
    groups = [{"PixelValueTransformationSequence": [scale]} for scale in scales]
    frames = _frames(image, order, groups, 16, voxels(image, "<u2")[order].tobytes())
    _save(path, pydicom.uid.EnhancedMRImageStorage, "MR", **frames, **fields)


def write_seg(segments, image, path, series="1.2.3"):
    """`segments` are booleans by name, on the grid of `image`. Empty slices are left out."""
    arrays = list(segments.values())
    found = [(number, z) for number, inside in enumerate(arrays) for z in np.flatnonzero(inside.any(axis=(1, 2)))]
    groups = [{"SegmentIdentificationSequence": [item(ReferencedSegmentNumber=number + 1)]} for number, _ in found]
    bits = np.packbits([arrays[number][z] for number, z in found], bitorder="little").tobytes()
    _save(
        path,
        pydicom.uid.SegmentationStorage,
        "SEG",
        SegmentationType="BINARY",
        SegmentSequence=[item(SegmentNumber=number, SegmentLabel=name) for number, name in enumerate(segments, 1)],
        ReferencedSeriesSequence=[item(SeriesInstanceUID=series)],
        **_frames(image, [z for _, z in found], groups, 1, bits),
    )


def write_rtstruct(segments, image, path, series="1.2.3"):
    """Each slice's outlines and holes are traced halfway between its pixels."""
    import contourpy

    def contours(inside):
        for z, plane in enumerate(inside):
            for line in contourpy.contour_generator(z=plane.astype(float)).lines(0.5):
                points = [image.TransformContinuousIndexToPhysicalPoint((x, y, z)) for x, y in line.tolist()]
                yield item(ContourGeometricType="CLOSED_PLANAR", ContourData=np.round(points, 2).ravel().tolist())

    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series)])
    _save(
        path,
        pydicom.uid.RTStructureSetStorage,
        "RTSTRUCT",
        ReferencedFrameOfReferenceSequence=[item(FrameOfReferenceUID="1.5", RTReferencedStudySequence=[study])],
        StructureSetROISequence=[item(ROINumber=number, ROIName=name) for number, name in enumerate(segments, 1)],
        ROIContourSequence=[
            item(ReferencedROINumber=number, ContourSequence=list(contours(inside)))
            for number, inside in enumerate(segments.values(), 1)
        ],
    )
