"""Records the overlay on the sample clip, for the README: python samples/animate.py"""

from pathlib import Path

from PIL import Image

import streamtext

HERE = Path(__file__).parent
SIZE = (800, 450)
EVERY = 3  # frames


def main() -> None:
    overlay, frames = streamtext.Overlay(), []
    for result in streamtext.stream(HERE / "street.mp4"):
        drawn = overlay.draw(result.image, result.words)
        if result.frame % EVERY == 0:
            frames.append(Image.fromarray(drawn[..., ::-1]).resize(SIZE, Image.Resampling.LANCZOS))
    step = round(1000 * EVERY * result.duration)
    path = HERE.parent / "docs" / "overlay.webp"
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=step, quality=55)


if __name__ == "__main__":
    main()
