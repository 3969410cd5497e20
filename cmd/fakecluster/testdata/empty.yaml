# What a chart renders when all of it is turned off.
