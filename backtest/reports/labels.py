"""Words that several sections share."""

RECESSION_NAMES = ("recession", "usrec", "nber")
NOMINAL = (
    "A nominal p-value is for comparison with published work. It can reject far too often, and is "
    "no evidence of skill."
)
NO_BREAK_EVEN = "A break-even cost is negative for a loser, and inf if no cost changes who leads."
