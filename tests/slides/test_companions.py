import subprocess
import sys

from msiscreen.slides.companions import files_of

DICOM = bytes(128) + b"DICM"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def test_an_svs_depends_on_no_neighbour(tmp_path):
    slide, *_ = write(tmp_path, {"a.svs": b"II", "b.dcm": DICOM, "a/x.dat": b""})
    assert files_of(slide) == [slide]


def test_an_mrxs_depends_on_its_folder(tmp_path):
    files = write(tmp_path, {"a.1.mrxs": b"", "a.1/Data0000.dat": b"", "a.1/Slidedat.ini": b""})
    write(tmp_path, {"a/Slidedat.ini": b""})
    assert files_of(files[0]) == files


def test_a_vms_depends_on_the_files_that_it_names(tmp_path):
    index = b"[Virtual Microscope Specimen]\r\nImageFile(1,0)=a(1,0).jpg\r\nMapFile=a_map.jpg\r\n"
    files = write(tmp_path, {"a.vms": index, "a(1,0).jpg": b"", "a_map.jpg": b""})
    write(tmp_path, {"b_map.jpg": b""})
    assert files_of(files[0]) == files


def test_a_dicom_slide_depends_on_the_dicom_files_of_its_folder(tmp_path):
    first, second, _ = write(tmp_path, {"1.2.3": DICOM, "b.dcm": DICOM, "notes.txt": b"text"})
    assert files_of(second) == [second, first]
    assert files_of(tmp_path) == [first, second]


def test_listing_a_slides_files_imports_nothing_heavy():
    code = "import sys, msiscreen.slides.companions; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "openslide", "cv2"} & set(loaded)
