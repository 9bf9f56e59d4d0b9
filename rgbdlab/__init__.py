"""RGB-D salient object detection, as a book you can run."""
