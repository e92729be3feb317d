"""A test of a behaviour. The fixture comes with the package: pytest test_greeter.py."""


def test_the_greeter_tells_its_level(practice_farm):
    practice_farm.start("greeter.py:Greeter", name="Orla", level=50)
    ada = practice_farm.visitor("Ada")
    assert ada.ask("Orla", "hello") == "Orla is level 50."
