"""Words that several sections share."""

RECESSION_NAMES = ("recession", "usrec", "nber")
NO_BREAK_EVEN = "A break-even cost is negative for a loser, and inf if no cost changes who leads."
