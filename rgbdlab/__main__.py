from rgbdlab.cli import main

main()
