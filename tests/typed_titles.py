"""What people type for a film, and all that the map and the picker should find."""

# The most-rated first, so that each exact title comes after a rival.
TITLES = [
    "Star Wars: Episode V - The Empire Strikes Back (1980)",
    "The Matrix Reloaded (2003)",
    "The Bourne Supremacy (2004)",
    "Aliens (1986)",
    "Pirates of the Caribbean: The Curse of the Black Pearl (2003)",
    "Up Close and Personal (1996)",
    "The Matrix (1999)",
    "Alien³ (1992)",
    "Alien (1979)",
    "Up (2009)",
    "Pi (1998)",
    "Amelie (2001)",
    "Léon: The Professional (1994)",
    "Schindler's List (1993)",
    "WALL·E (2008)",
    "Spider-Man 2 (2004)",
    "Spider-Man (2002)",
    "Dumb & Dumber (1994)",
    "The Godfather: Part II (1974)",
    "Twelve Monkeys (1995)",
    "Иди и смотри (1985)",
]


def starting(*starts):
    return [next(title for title in TITLES if title.startswith(s)) for s in starts]


TYPED = {
    "Amélie": starting("Amelie"),
    "Ame\N{COMBINING ACUTE ACCENT}lie": starting("Amelie"),
    "  LEON ": starting("Léon"),
    "Schindler\N{RIGHT SINGLE QUOTATION MARK}s List": starting("Schindler"),
    "schindlers": starting("Schindler"),
    "wall-e": starting("WALL"),
    "walle": starting("WALL"),
    "spiderman": starting("Spider-Man (", "Spider-Man 2"),
    "god father": starting("The Godfather"),
    "matrix": starting("The Matrix (", "The Matrix R"),
    "matrix 1999": starting("The Matrix ("),
    "1999 Matrix, The": starting("The Matrix ("),
    "empire wars": starting("Star Wars"),
    "Alien": starting("Alien (", "Aliens", "Alien³"),
    "alien 3": starting("Alien³"),
    "Up": starting("Up (", "Up Close", "The Bourne"),
    "Pi": starting("Pi (", "Pirates", "Star Wars", "Spider-Man 2", "Spider-Man ("),
    "dumb and dumber": starting("Dumb"),
    "godfather 2": starting("The Godfather"),
    "the 12 monkeys": starting("Twelve"),
    "ИДИ": starting("Иди"),
    "matrix 1979": [],
    ".*[\\": [],
}
