"""Write the synthetic `films` sample. Nobody gave these ratings, and none of the films exists.

Usage: python sample_data/make_films.py [FOLDER]
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

USERS, FILMS, SEED = 700, 900, 7
GENRES = {
    "Science fiction": ("Orbit", "Signal", "Colony", "Reactor", "Android", "Nebula", "Airlock", "Comet"),
    "Romance": ("Promise", "Waltz", "Postcard", "Summer", "Serenade", "Bouquet", "Balcony", "Valentine"),
    "Crime": ("Alibi", "Ledger", "Witness", "Getaway", "Verdict", "Ransom", "Informant", "Stakeout"),
    "Comedy": ("Picnic", "Roommate", "Llama", "Reunion", "Mix-Up", "Caravan", "Lodger", "Bake-Off"),
    "Horror": ("Cellar", "Séance", "Marsh", "Scarecrow", "Attic", "Lullaby", "Crypt", "Howling"),
    "Drama": ("Orchard", "Inheritance", "Harbour", "Vigil", "Foundry", "Almanac", "Parish", "Ferry"),
}
OPENINGS = (
    "The Copper", "The Ninth", "A Borrowed", "The Crooked", "Midwinter", "The Quiet", "An Unlikely", "The Velvet",
    "Saturday's", "The Hollow", "One More", "The Distant", "Paper", "The Amber", "Grandmother's", "The Upstairs",
    "Beyond the", "After the", "The Salt", "No Ordinary", "The Lantern", "Tomorrow's", "The Runaway", "The Porcelain",
)  # fmt: skip


def generate() -> tuple[pd.DataFrame, pd.DataFrame]:
    random = np.random.RandomState(SEED)  # the generator whose numbers NumPy promises never to change
    names = [(f"{o} {noun}", g) for g, nouns in enumerate(GENRES.values()) for o, noun in product(OPENINGS, nouns)]
    titles, genres = zip(*(names[n] for n in random.permutation(len(names))[:FILMS]), strict=True)
    genre, fame = np.array(genres), 1 / (random.permutation(FILMS) + 12.0) ** 1.15  # a long tail
    quality = random.normal(0, 0.33, FILMS) + 0.08 * (np.log(fame) - np.log(fame).mean())
    is_divisive = random.rand(FILMS) < 0.1  # loved or hated, whatever one's taste
    group_tastes = random.normal(0, 0.75, (8, len(GENRES)))

    rows = []
    for user in range(1, USERS + 1):
        taste = group_tastes[random.randint(len(group_tastes))] + random.normal(0, 0.15, len(GENRES))
        noise = 1.4 if random.rand() < 0.08 else 0.45  # some raters are erratic
        appeal = fame * np.exp(0.5 * taste[genre])
        size = int(np.clip(random.lognormal(4.05, 0.65), 8, 400))
        seen = np.sort(random.choice(FILMS, size, replace=False, p=appeal / appeal.sum()))
        liking = 3.3 + random.normal(0, 0.3) + quality[seen] + taste[genre[seen]] + random.normal(0, noise, size)
        liking += is_divisive[seen] * random.choice([-1.6, 1.4], size)
        joined = 1_546_300_800 + random.randint(1100) * 86_400
        times = joined + random.randint(300 * 86_400, size=size)
        rows += zip([user] * size, seen + 1, np.clip(np.rint(liking), 1, 5).astype(int), times, strict=True)

    years = random.randint(1955, 2019, FILMS)
    films = [(n + 1, f"{title} ({years[n]})", list(GENRES)[genre[n]]) for n, title in enumerate(titles)]
    return pd.DataFrame(rows, columns=["user", "item", "rating", "time"]), pd.DataFrame(
        films, columns=["item", "title", "genre"]
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "films"
    for name, table in zip(("ratings.csv", "movies.csv"), generate(), strict=True):
        table.to_csv(folder / name, index=False, lineterminator="\n")
