"""Good input for any command."""

from pynq_ecc._spec import layout


def inputs_for(operation, curve):
    """Return all but the random inputs. Any field but a point's takes a small number of its own."""
    points = {"x": curve.gx, "y": curve.gy, "x2": curve.gx, "y2": curve.gy}
    names = [name for name in operation.inputs if name != "randomiser"]
    return {name: points.get(name, layout.FIELDS[name].offset) for name in names}


def works(driver):
    return driver.call(layout.MOD_MUL, x=6, y=7) == (42, 0)
