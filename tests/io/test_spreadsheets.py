"""Matrices and edge lists as people and spreadsheets save them."""

import pytest
import sympy as sp
from sympy import Rational as R

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess

WEATHER = [[R(4, 5), R(1, 5)], [R(2, 5), R(3, 5)]]
lam, mu, p = sp.symbols("lamda mu p")


@pytest.mark.parametrize(
    "text",
    [
        ",dry,wet\ndry,0.8,0.2\nwet,0.4,0.6",
        "from/to,dry,wet\r\ndry,4/5,1/5\r\nwet,=2/5,'3/5\r\n",
        ",wet,dry\rdry,0.2,0.8\rwet,0.6,0.4\r",
        "wet,dry,\n0.2,0.8,dry\n0.6,0.4,wet\n",
        "sep=;\n;dry;wet\ndry;0,8;0,2\nwet;0,4;0,6\n",
        "\tdry\twet\ndry\t80%\t20 %\nwet\t40,0%\t60%\n",
        ',dry,wet\ndry,"0,8","0,2"\nwet,"0,4","0,6"\n',
        "Weather, by day\n,,,\n,,DRY,Wet\n,dry,0.8,0.2\n\n,wet,0.4,0.6\n,Source: a book,,\n",
        ",dry,wet,Total\ndry,0.8,0.2,1\nwet,0.4,0.6,1\n",
        '"dry" "wet"\n"dry" 0.8 0.2\n"wet" 0.4 0.6\n',
        "dry,wet\n0.8,0.2\n0.4,0.6\n",
        "dry,0.8,0.2\nwet,0.4,0.6\n",
        "```csv\n# a comment\n, dry , wet\ndry, ０．８, .2\nwet, 4E-1, 0.6\n```\n",
        "from,to,probability\ndry,wet,0.2\nwet,dry,0.4\n",
        "Days\nTo state;From state;Probability (%);Note\nwet;dry;20;seldom\nDry;WET;40;\n",
        "source,target,prob\n,,(per day)\ndry,wet,0.2\nwet,dry,0.4\nTotal,,0.6\n",
    ],
)
def test_the_weather_however_it_is_saved(saved, text):
    model = saved(text)
    assert isinstance(model, MarkovChain)
    assert (model.states, model.matrix.tolist()) == (("dry", "wet"), WEATHER)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(saved, encoding):
    model = saved("from;to;rate\nété;Böen;½\nBöen;été;µ\n", saved_as=encoding)
    assert (model.states, model.matrix[0, 1], model.matrix[1, 0]) == (("été", "Böen"), R(1, 2), mu)


def test_utf_8_that_looks_like_no_language(saved):
    assert saved("from,to,rate\n²,€\0,1−p\n€,²,2×p").states == ("²", "€")


def test_a_named_encoding_and_accents_in_two_spellings(saved):
    text = ",да,нет\nда,0,1\nнет,1,0"
    assert saved(text, saved_as="cp1251", encoding="cp1251").states == ("да", "нет")
    assert saved("from,to,rate\né,b,1\nb,e\u0301,1").states == ("é", "b")


@pytest.mark.parametrize(
    ("text", "kind", "states", "matrix"),
    [
        ("0,1\n1,0", MarkovChain, (0, 1), [[0, 1], [1, 0]]),
        (",1\n1,", MarkovChain, (0, 1), [[0, 1], [1, 0]]),
        (",1\n,1", MarkovChain, (0, 1), [[0, 1], [0, 1]]),
        ("0,1,0\n0,0,1\n1,0,0", MarkovChain, (0, 1, 2), [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
        ("0,1,0\n1,0,0\n0,0,1", MarkovChain, (0, 1, 2), [[0, 1, 0], [1, 0, 0], [0, 0, 1]]),
        (",2,1\n1,1,-\n2,,1", MarkovChain, (1, 2), [[0, 1], [1, 0]]),
        ("a,1,\nb,1,", MarkovChain, ("a", "b"), [[1, 0], [1, 0]]),
        ("a,-1,1\nb,,", MarkovProcess, ("a", "b"), [[-1, 1], [0, 0]]),
        ("p,1-p\n1-p,p", MarkovChain, (0, 1), [[p, 1 - p], [1 - p, p]]),
        (",start,end\nstart,,1\nend,,1", MarkovChain, ("start", "end"), [[0, 1], [0, 1]]),
        (",A,a\nA,0,1\na,0,1", MarkovChain, ("A", "a"), [[0, 1], [0, 1]]),
        ("-λ,λ\nμ,-μ", MarkovProcess, (0, 1), [[-lam, lam], [mu, -mu]]),
        (",up,down\nup,-2,2\ndown", MarkovProcess, ("up", "down"), [[-2, 2], [0, 0]]),
        ("-1 500,5;1.500,5\n0;0", MarkovProcess, (0, 1), [[R(-3001, 2), R(3001, 2)], [0, 0]]),
        ("from,to,rate\nAa,aa,1 1/2", MarkovProcess, ("Aa", "aa"), [[R(-3, 2), R(3, 2)], [0, 0]]),
        (
            "0.333333333333333,0.666666666666667\n1,0",
            MarkovChain,
            (0, 1),
            [[R(1, 3), R(2, 3)], [1, 0]],
        ),
    ],
)
def test_kinds_and_labels(saved, text, kind, states, matrix):
    model = saved(text)
    assert (type(model), model.states, model.matrix.tolist()) == (kind, states, matrix)


def test_what_the_caller_can_add(saved):
    assert saved(",a,b\na,,2\nb,3,", kind="process").matrix.tolist() == [[-2, 2], [3, -3]]
    assert saved("a,b,2\nb,a,3", kind="process").matrix.tolist() == [[-2, 2], [3, -3]]
    assert saved("0.8,0.4\n0.2,0.6", columns=True).matrix.tolist() == WEATHER
    assert saved("p,q\nq,p", assume="p + q = 1").stationary()[0] == R(1, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n,a,b\na,0.5,0.5\nb,1,0+*", "line 5, cell 3: .*cannot read"),
        (",a,b\na,0.5,0.5\nb,0.5,0.4", "line 3: .*sums to 0.9,"),
        (",a,b\na,1.5,-0.5\nb,1,0", "line 2, cell 3: .*negative"),
        (",a,b\na,,2\nb,3,", "If these are rates"),
        (",a,c\na,0,1\nb,1,0", "line 1, cell 3: the column 'c' has no row"),
        (",a,b\na,0,1\nb,1,0\nb,1,0", "line 4, cell 1: .*named twice"),
        (",a,b\na,0,5,0,5\nb,1,0", "line 2, cell 4: .*decimal comma"),
        ("0.5,0.5,0\n1,0,0\n1,0,0\n1,0,0", "must be square"),
        ("0.33,0.33,0.33\n1,0,0\n1,0,0", "1/3"),
        ("from,to,rate\na,b,0,5", "line 2, cell 4: .*decimal comma"),
        ("from,to,rate\na,b,02-Jan", "line 2, cell 3: .*date"),
        ("from,to,rate\na,b,1/2/2025", "line 2, cell 3: .*date"),
        ("from,to,rate\na,b,NA", "line 2, cell 3: .*no value"),
        ("from;to;rate\na;b;1.500", "line 2, cell 3: .*thousands"),
        ('from,to,rate\na,b,"1,500"', "line 2, cell 3: .*thousands"),
        ("from,to,rate\na,b,1\n,c,1", "line 3, cell 1: .*no 'from'"),
        ("from,to,rate\na,b,1\na,b,2", "line 3, cell 3: .*line 2 too"),
        ("from,to,rate\nAaBb,aaBb,1", "line 2, cell 2: .*spell them alike"),
        ("from,to,rate,probability\na,b,1,1", "several columns"),
        ("from,to,weight\na,b,0.5", "probabilities or rates"),
        ("from,to,rate\na,b,__import__('os')", "line 2, cell 3: .*cannot read"),
        ("from,to,rate\n", "no edges"),
    ],
)
def test_errors_give_the_place_and_the_cause(saved, text, message):
    with pytest.raises(InvalidModelError, match=message):
        saved(text)


def test_a_kind_against_the_header_is_refused(saved):
    with pytest.raises(InvalidModelError, match="both"):
        saved("from,to,rate\na,b,0.5", kind="chain")
