"""Private: from options and data to a fit."""

from gradspca._moved import keep_pickles_opening

keep_pickles_opening()
