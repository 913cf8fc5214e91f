import click


@click.command()
def cameras() -> None:
    """List the cameras, with the numbers that `run` takes."""
    from streamtext.cli.messages import say
    from streamtext.outputs.wording import printable
    from streamtext.sources.devices import list_cameras

    found = list_cameras()
    for camera in found:
        click.echo(printable(f"{camera.number}  {camera.description}"))
    if not found:
        say("No camera was found.")
