"""The questions, by subject. `exactmarkov.solve.question` says what one consists of."""
