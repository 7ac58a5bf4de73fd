"""The colours of the page and the figures.

Hues are Okabe and Ito's, which people with colour blindness can tell apart. Colours that appear
together also differ in lightness, so they survive printing in grey.
"""

INK = "#1f2733"
MUTED = "#5d6775"
RULE = "#dde1e6"
PEOPLE = "#3a4556"
MODEL = "#cc79a7"
SKY = "#56b4e9"
# In the order of `views.STATES`.
STATE_COLOURS = (SKY, "#dcdfe4", "#d55e00", "#f6eeb4", "#ffffff")
# In the order of `forests.GAP_KINDS`.
GAP_COLOURS = ("#b02e00", "#e69f00", "#0072b2", "#a3abb6")
NEGATIVE, NEUTRAL, POSITIVE = "#b35000", "#f7f7f7", "#0063a0"
LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", SKY, "#000000")
