"""persim, set to this package's conventions. The tests check agreement with it too."""

import numpy as np
from persim import PersistenceImager

from abide_assets.features.diagrams import MAX_DISTANCE, Diagrams


def persim_images(diagrams: Diagrams, resolution: int = 200) -> np.ndarray:
    pixel = MAX_DISTANCE / resolution
    imager = PersistenceImager(
        birth_range=(0, MAX_DISTANCE),
        pers_range=(0, MAX_DISTANCE),
        pixel_size=pixel,
        kernel_params={"sigma": pixel**2},  # persim's sigma is a variance
    )
    return np.reshape(imager.transform(diagrams), (len(diagrams), -1))
