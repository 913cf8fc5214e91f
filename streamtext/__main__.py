from streamtext.cli.main import main

main(prog_name="streamtext")
