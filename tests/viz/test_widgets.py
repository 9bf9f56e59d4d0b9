import matplotlib.pyplot as plt

from rgbdlab.viz.widgets import slider


def test_frames_differ_and_their_captions_stay_text():
    plt.close("all")
    box = slider(
        lambda v: plt.plot([0, len(v)]), ["a", "<i>"], "n", '"'
    )
    handle, stack = box.children
    first, second = (frame.value for frame in stack.children)
    assert handle.max == 1 and not plt.get_fignums()
    assert first.split("base64")[1] != second.split("base64")[1]
    assert "&lt;i&gt;" in second and 'alt="&quot; (n' in second
