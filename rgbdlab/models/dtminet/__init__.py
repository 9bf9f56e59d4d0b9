"""DTMINet (Zeng and Kwong, 2022), one file per module of the paper.

No code was published, so this is a reconstruction from the text.
"""
