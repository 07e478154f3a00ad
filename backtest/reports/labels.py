"""How each score is named and formatted for a reader."""

from backtest.document.table import Label

RECESSION_NAMES = ("recession", "usrec", "nber")
NO_BREAK_EVEN = "A break-even cost is negative for a loser, and inf if no cost changes who leads."
LABELS = {
    "periods": Label("Periods", ",.0f"),
    "mean_return": Label("Mean return a year", ".2%"),
    "growth": Label("Growth a year", ".2%"),
    "volatility": Label("Volatility a year", ".2%"),
    "sharpe": Label("Sharpe ratio", ".3f"),
    "cer": Label("CER a year", ".2%"),
    "max_drawdown": Label("Worst drawdown", ".1%"),
    "wealth": Label("Wealth from 1", ",.2f"),
    "turnover": Label("Turnover a year", ".2f"),
    "switches": Label("Switches", ",.0f"),
    "ruined": Label("Ruined", ".0f"),
    "cer_gain": Label("CER gain a year", "+.2%"),
    "cer_gain_p": Label("CER gain p", "p"),
    "break_even_cost_cer": Label("Cost that erases CER gain", "bp"),
    "cer_vs_benchmark": Label("CER over benchmark", "+.2%"),
    "cer_vs_benchmark_p": Label("CER over benchmark p", "p"),
    "active_return": Label("Active return a year", "+.2%"),
    "tracking_error": Label("Tracking error a year", ".2%"),
    "information_ratio": Label("Information ratio", ".3f"),
    "break_even_cost": Label("Break-even cost", "bp"),
    "r2_oos": Label("Out-of-sample R²", "+.2%"),
    "r2_oos_own_sample": Label("R² against its own sample's mean", "+.2%"),
    "clark_west": Label("Clark-West t", ".2f"),
    "clark_west_p": Label("Clark-West p", "p"),
    "hm_up": Label("Up periods called", ".1%"),
    "hm_down": Label("Down periods called", ".1%"),
    "hm_p": Label("Henriksson-Merton p", "p"),
}
