import os
import pickle
import struct
import zlib
from contextlib import closing
from fractions import Fraction
from itertools import repeat
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import Image

import streamtext
from streamtext.cli import jobs
from streamtext.settings import Settings
from streamtext.sources import display, length, pictures
from streamtext.sources.folders import media_in
from streamtext.sources.opening import open_source
from tests.support import add_tone, picture, spans, texts, tracks, write_video

SHOWN = picture(("EXIT", 90, 50))


def assert_as_shown(path):
    results = list(streamtext.stream(path))
    assert (results[-1].width, results[-1].height) == (320, 192)
    (word,) = results[-1].words
    assert word.text == "EXIT"
    assert np.mean(word.quad, axis=0) == pytest.approx((90, 50), abs=4)
    return results


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_and_mirroring_are_applied(tmp_path, degrees, mirrored):
    stored = np.rot90(SHOWN[:, ::-1] if mirrored else SHOWN, -degrees // 90)
    assert_as_shown(
        write_video(
            tmp_path / "a.mp4",
            [stored] * 2,
            prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored),
        )
    )


def test_pixel_aspect_is_applied(tmp_path):
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    assert_as_shown(
        write_video(tmp_path / "a.mp4", [cv2.resize(SHOWN, (240, 192))] * 2, prepare=anamorphic)
    )


def test_ten_bit_video_is_read(tmp_path):
    assert_as_shown(
        write_video(
            tmp_path / "a.mkv",
            [SHOWN] * 2,
            codec="ffv1",
            prepare=lambda s: setattr(s.codec_context, "pix_fmt", "yuv420p10le"),
        )
    )


def test_interlaced_video_loses_its_combing(tmp_path):
    def woven(i):
        image = picture(("EXIT", 58 + 16 * i, 50))
        image[1::2] = picture(("EXIT", 66 + 16 * i, 50))[1::2]
        return image

    def fields(stream):
        stream.codec_context.options = {"x264-params": "tff=1"}

    results = list(
        streamtext.stream(write_video(tmp_path / "a.ts", map(woven, range(4)), prepare=fields))
    )
    combing = [
        np.abs(np.diff(image.astype(int), axis=0)).mean() for image in (results[1].image, woven(1))
    ]
    assert len(results) == 4
    assert combing[0] < combing[1] / 2


def test_pictures_in_awkward_forms(tmp_path):
    image, exif = Image.fromarray(SHOWN), Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "exif.jpg", exif=exif)
    image.convert("CMYK").save(tmp_path / "cmyk.jpg")
    image.save(tmp_path / "photo.heic")
    image.save(tmp_path / "misnamed.mp4", "PNG")
    Image.fromarray(SHOWN[..., 0].astype(np.uint16) * 256).save(tmp_path / "deep.png")
    for ink in (0, 255):
        Image.fromarray(np.dstack([np.full_like(SHOWN, ink), (235 - SHOWN[..., 0])])).save(
            tmp_path / f"clear{ink}.png"
        )
    for path in tmp_path.iterdir():
        assert_as_shown(path)


@pytest.mark.parametrize(("name", "start"), [("a.mkv", 0), ("a.ts", 10), ("a.mp4", 3)])
def test_times_come_from_timestamps_and_count_from_the_start(tmp_path, name, start):
    times = [0, 0.04, 0.5, 0.54, 1.5, 1.54]
    frames = [picture(*["EXIT"] * (i in (2, 3))) for i in range(6)]
    video = write_video(tmp_path / name, frames, times=[start + time for time in times])
    assert [result.time for result in streamtext.stream(video)] == pytest.approx(times, abs=1e-3)
    assert [(t.start, t.end) for t in tracks(video)] == [pytest.approx((0.5, 1.5), abs=1e-3)]


def test_a_change_of_size_is_followed_and_time_goes_on(tmp_path):
    parts = [
        write_video(tmp_path / f"{w}.ts", [picture("EXIT", size=(w, 192))] * 5) for w in (320, 480)
    ]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    results = list(streamtext.stream(tmp_path / "both.ts"))
    assert [r.width for r in results] == [320] * 5 + [480] * 5
    assert [r.time for r in results] == pytest.approx(np.arange(10) / 25, abs=1e-3)
    assert all(texts(r.words) == ["EXIT"] for r in results)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4")]
)
def test_a_truncated_video_gives_its_words_and_then_says_so(tmp_path, name, codec):
    frames = [picture(("EXIT", 60 + i, 96)) for i in range(100)]
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    video = write_video(tmp_path / name, frames, codec=codec, **options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    ended = []
    with pytest.raises(streamtext.TruncatedError, match=f"{name}: truncated"):
        for result in streamtext.stream(video):
            ended += result.ended
    assert texts(ended) == ["EXIT"]
    assert 20 < ended[0].last_frame < 90


def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("libx264", 25)
        stream.codec_context.width, stream.codec_context.height = 320, 192
        add_tone(container, "aac", 3)
        container.mux(
            stream.encode(av.VideoFrame.from_ndarray(SHOWN, "bgr24")) + stream.encode(None)
        )
    assert spans(tmp_path / "a.mkv") == [("EXIT", 0, 0)]


@pytest.mark.parametrize("side", [9000, 60_000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(streamtext.SourceError, match="limit of 67 megapixels"):
        streamtext.stream(tmp_path / "a.png")


def test_an_oversized_video_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W10000 H10000 F25:1 C420\nFRAME\n")
    with pytest.raises(streamtext.SourceError, match="10000x10000 is past the limit"):
        streamtext.stream(tmp_path / "a.y4m")


@pytest.mark.parametrize("name", ["a.avi", "a.asf"])
def test_reordered_frames_without_presentation_times_keep_their_times(tmp_path, name):
    frames = [picture((text, 100 + i, 96)) for text in ("EXIT", "OPEN") for i in range(25)]
    video = write_video(
        tmp_path / name,
        frames,
        prepare=lambda s: setattr(
            s.codec_context, "options", {"x264-params": "bframes=3:b-adapt=0"}
        ),
    )
    assert [r.time for r in streamtext.stream(video)] == pytest.approx(np.arange(50) / 25, abs=1e-3)


def test_a_repeated_timestamp_shifts_nothing(tmp_path):
    with (
        av.open(write_video(tmp_path / "even.mkv", [SHOWN] * 5)) as even,
        av.open(tmp_path / "a.mkv", "w") as out,
    ):
        stream = out.add_stream_from_template(even.streams.video[0])
        for packet, stamp in zip(even.demux(), (0, 40, 40, 120, 160), strict=False):
            packet.stream, packet.pts, packet.dts = stream, stamp, stamp
            out.mux(packet)
    assert [r.time for r in streamtext.stream(tmp_path / "a.mkv")] == pytest.approx(
        [0, 0.04, 0.04, 0.12, 0.16], abs=1e-3
    )


@pytest.mark.parametrize("name", ["a.tif", "a.webp", "a.avif", "a.gif"])
def test_every_page_of_a_picture_file_is_read(tmp_path, name):
    first, second = (Image.fromarray(picture(text)) for text in ("One", "Second"))
    first.save(tmp_path / name, save_all=True, append_images=[second], duration=500)
    assert spans(tmp_path / name) == [("One", 0, 0), ("Second", 1, 1)]


def test_one_array_is_one_frame():
    assert spans(SHOWN) == [("EXIT", 0, 0)]


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    def title(stream):
        stream.metadata["title"] = stream.container.metadata["title"] = "cafQ-title"

    path = write_video(tmp_path / "a.avi", [picture("EXIT")] * 3, codec="mpeg4", prepare=title)
    assert b"cafQ" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafQ", b"caf\xe9"))
    assert spans(path) == [("EXIT", 0, 2)]


def test_a_program_s_own_frames_honour_start_end_and_realtime():
    assert spans(repeat(picture("EXIT")), start=0.5, end=1) == [("EXIT", 15, 29)]
    with streamtext.stream(repeat(picture("EXIT")), realtime=True, rate=30) as results:
        assert results.info.live
        assert next(result for result in results if result.words).clock
    with pytest.raises(streamtext.SourceError, match="not NoneType"):
        streamtext.stream(None)


def test_a_folder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    (tmp_path / "shut").mkdir()
    (tmp_path / "a.png").touch()

    def scandir(path, real=os.scandir):
        if Path(path).name == "shut":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert media_in(tmp_path) == [tmp_path / "a.png", tmp_path / "shut"]


def test_reordered_frames_in_an_asf_with_sound_are_all_given(tmp_path):
    def reordered(stream):
        stream.codec_context.options = {"x264-params": "bframes=3:b-adapt=0"}

    frames = shown(write_video(tmp_path / "a.asf", numbered(20), sound="aac", prepare=reordered))
    assert [number for number, _ in frames] == list(range(20))
    assert np.diff([time for _, time in frames]) == pytest.approx(0.04, abs=2e-3)


def numbered(count, first=0):
    """Pictures whose number is the width of a white bar."""
    rows = (np.uint8(255) * (np.arange(64) < i) for i in range(first, first + count))
    return [np.tile(row[None, :, None], (48, 1, 3)) for row in rows]


def shown(path, **settings):
    """The number and the time of each frame of a file of `numbered` pictures."""
    with closing(open_source(path, Settings.of(**settings), Event())) as source:
        return [
            (int((f.render()[24, :, 0] > 128).sum()), round(f.time, 3)) for f in source.frames()
        ]


def write_pages(path, count, **options):
    first, *rest = map(Image.fromarray, numbered(count))
    first.save(path, save_all=True, append_images=rest, duration=1000, **options)
    return path


@pytest.mark.parametrize("clocks", [(100, 3600), (3600, 100), (90_000, 10)])
def test_joined_recordings_follow_on_whichever_way_the_clock_jumps(tmp_path, clocks):
    path = tmp_path / "joined.ts"
    with path.open("wb") as joined:
        for i, clock in enumerate(clocks):
            part = write_video(
                tmp_path / "part.ts", numbered(26, 26 * i), output_ts_offset=str(clock)
            )
            joined.write(part.read_bytes())
    wanted = [(i, round(i / 25, 3)) for i in range(52)]
    assert shown(path) == wanted
    assert shown(path, start=1.2) == wanted[30:]
    with closing(open_source(path, Settings(), Event())) as source:
        assert source.info.length == pytest.approx(52 / 25, abs=1e-3)


def test_a_recording_in_one_piece_is_not_read_through_for_its_length(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.ts", numbered(50), output_ts_offset="100")
    monkeypatch.delattr(length, "without_jumps")
    with closing(open_source(path, Settings(), Event())) as source:
        assert source.info.length == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.gif", "a.webp", "a.avif", "a.tif"])
def test_a_start_between_slides_gives_the_one_that_is_showing(tmp_path, name):
    path = tmp_path / name
    if path.suffix in (".mp4", ".mkv", ".ts"):
        write_video(path, numbered(4), rate=1)
    else:
        write_pages(path, 4, lossless=True)
    assert shown(path, start=1.2, end=1.8) == [(1, 1.2)]
    assert shown(path, start=2) == [(2, 2), (3, 3)]
    assert shown(path, start=3.5) == [(3, 3.5)]
    with pytest.raises(streamtext.SourceError, match="before the start"):
        shown(path, start=4.5)


def test_a_folder_gives_recorders_files_and_counts_the_others(tmp_path, caplog):
    write_video(tmp_path / "a.h264", numbered(3))
    write_video(tmp_path / "b.asf", numbered(3))
    stills = [cv2.imencode(".jpg", image)[1].tobytes() for image in numbered(3)]
    (tmp_path / "c.mjpeg").write_bytes(b"".join(stills))
    (tmp_path / "d.jfif").write_bytes(stills[0])
    for name in ("a.txt", "b.txt", "a.idx", ".hidden"):
        (tmp_path / name).touch()
    specs, failures = jobs.expand([str(tmp_path)])
    three = [(0, 0), (1, 0.04), (2, 0.08)]
    assert [shown(spec) for spec in specs] == [three, three, three, three[:1]]
    assert not failures
    assert caplog.messages == [f"{tmp_path}: passed over 3 other files (.txt, .idx)"]


def test_wildcards_are_expanded_on_windows_for_files_alone(tmp_path, monkeypatch):
    (tmp_path / "a.mp4").touch()
    monkeypatch.setattr(jobs, "sys", SimpleNamespace(platform="win32"))
    url = "rtsp://admin:pa$$word*@camera/live"
    assert jobs.expand([str(tmp_path / "*.mp4"), url]) == ([str(tmp_path / "a.mp4"), url], [])


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_cut_off_tiff_gives_its_first_pages_and_then_says_so(tmp_path):
    path = write_pages(tmp_path / "a.tif", 6, compression="tiff_lzw")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with closing(open_source(path, Settings(), Event())) as source:
        frames = source.frames()
        assert next(frames).index == 0
        with pytest.raises(streamtext.TruncatedError, match=r"a\.tif: damaged"):
            list(frames)


def test_a_decoder_s_error_of_any_type_is_the_file_s_own(tmp_path, clip, monkeypatch):
    def fail(*_):
        raise KeyError(7)

    monkeypatch.setattr(display.Display, "grey", fail)
    monkeypatch.setattr(pictures, "_to_bgr", fail)
    for path in (clip, write_pages(tmp_path / "a.tif", 2)):
        with pytest.raises(streamtext.SourceError, match=path.name):
            shown(path)


def test_the_error_of_a_bad_video_pickles(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"no video")
    with pytest.raises(streamtext.SourceError) as raised:
        shown(tmp_path / "a.mp4")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (raised.type, str(raised.value))


@pytest.mark.parametrize("given", [{"rate": 2}, {"size": "640x480"}])
def test_size_and_rate_are_for_devices_alone(clip, given):
    with pytest.raises(streamtext.SettingsError, match="webcam or the screen"):
        streamtext.stream(clip, **given)
    (webcam, file), _ = jobs.plan(["0", str(clip)], given)
    assert (webcam.settings, file.settings) == (Settings.of(**given), Settings())
