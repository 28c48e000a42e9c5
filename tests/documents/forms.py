"""Forms for the tests, made by another program."""

from reportlab.pdfgen.canvas import Canvas


def write_form(file):
    canvas = Canvas(str(file))
    form = canvas.acroForm
    labels = ["Company", "Country", "Agreed", "Size", "Remarks", "Code"]
    for label, y in zip(labels, [760, 730, 700, 670, 640, 570], strict=True):
        canvas.drawString(72, y + 5, label)
    form.textfield(name="Company", tooltip="Legal name", x=160, y=760, width=200, height=20)
    form.choice(
        name="Country", value="Norway", options=["Norway", "Sweden"], x=160, y=730, height=20
    )
    form.checkbox(name="Agreed", x=160, y=700)
    for x, size in [(160, "Small"), (200, "Large")]:
        form.radio(name="Size", value=size, selected=size == "Small", x=x, y=670)
    form.textfield(
        name="Remarks", fieldFlags="multiline", maxlen=0, x=160, y=600, width=200, height=60
    )
    form.textfield(name="Code", fieldFlags="comb", maxlen=6, x=160, y=570, width=120, height=20)
    canvas.save()
