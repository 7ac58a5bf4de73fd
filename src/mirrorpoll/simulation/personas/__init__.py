"""Who the model is asked to be."""

from mirrorpoll.simulation.personas.persona import Persona, Respondent
from mirrorpoll.simulation.personas.population import Population
from mirrorpoll.simulation.personas.settings import PopulationSettings

__all__ = ["Persona", "Population", "PopulationSettings", "Respondent"]
