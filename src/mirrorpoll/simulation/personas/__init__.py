"""Who the model is asked to be."""

from mirrorpoll.simulation.personas.persona import Persona, PersonaSpec, Respondent
from mirrorpoll.simulation.personas.population import Population

__all__ = ["Persona", "PersonaSpec", "Population", "Respondent"]
