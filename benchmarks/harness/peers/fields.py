"""What many workloads' inputs share. tendril takes the profiles here from its grid, and the others as arrays."""

import numpy as np

from .problem import Field, Numbers, face_heights

EITHER_SIGN = (-1, 1)


def z_f(nz: int) -> Numbers:
    return face_heights(nz).reshape(1, 1, -1)


def dz_c(nz: int) -> Numbers:
    return np.diff(z_f(nz))


def inv_dz_f(nz: int) -> Numbers:
    padded = np.pad(np.diff(face_heights(nz)), 1, mode="edge")
    return np.reshape(2 / (padded[:-1] + padded[1:]), (1, 1, -1))


Z_F, Z_C = Field("z_f", "--f", z_f), Field("z_c", "--c", lambda nz: z_f(nz)[..., :-1] + dz_c(nz) / 2)
DZ_C, INV_DZ_C = Field("dz_c", "--c", dz_c), Field("inv_dz_c", "--c", lambda nz: 1 / dz_c(nz))
INV_DZ_F = Field("inv_dz_f", "--f", inv_dz_f)
