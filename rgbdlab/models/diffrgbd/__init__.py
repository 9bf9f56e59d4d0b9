"""DiffRGBD (Shi et al., 2026), one file per module of the paper."""
