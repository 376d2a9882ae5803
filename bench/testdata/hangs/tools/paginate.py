"""Never reaches the last page, since it steps over it."""

offset = 0
while offset != 25:
    offset = (offset + 10) % 1000
