"""Three hard daily budgets: overall, for a channel, and for a person. A call that might pass one is not made."""

from dataclasses import dataclass

from bot.calls.prices import MICRO, cost_of, dollars
from bot.errors import StepError
from bot.ports.model import Model, Tier, Usage
from bot.settings import Settings
from panel_agents.memory import day_of
from panel_agents.pause import DAY, HOUR
from storage.database import Transaction
from storage.spending import Charge

OVERALL = "all"
# A three-researcher panel with a few rounds of tools, uncached.
_PANEL_INPUT_TOKENS = 120_000
_PANEL_OUTPUT_TOKENS = 20_000


class BudgetError(StepError):
    pass


@dataclass(frozen=True)
class Payer:
    channel: str
    person: str
    panel: int = 0

    @property
    def scopes(self) -> tuple[str, str, str]:
        """Always in this order, which is the order that their rows are locked in."""
        return OVERALL, f"channel:{self.channel}", f"person:{self.person}"


@dataclass(frozen=True)
class Reservation:
    call: int
    payer: Payer
    day: str
    cost: int


class Budget:
    def __init__(self, settings: Settings, model: Model) -> None:
        self._model = model
        usd = (settings.daily_budget_usd, settings.channel_daily_budget_usd, settings.person_daily_budget_usd)
        self.limits = tuple(round(amount * MICRO) for amount in usd)

    def cost(self, usage: Usage) -> int:
        return 0 if self._model.small else cost_of(usage)

    async def reserve(self, tx: Transaction, payer: Payer, purpose: str, worst: Usage, now: float) -> Reservation:
        """Raising undoes the charge, with the rest of the transaction."""
        day, cost = day_of(now), self.cost(worst)
        totals = await tx.spending.add(payer.scopes, day, cost)
        self._check(payer, {scope: total - cost for scope, total in totals.items()}, cost, "the next step", now)
        call = await tx.spending.open_call(
            Charge(day, payer.channel, payer.person, payer.panel, purpose, worst.model, cost)
        )
        return Reservation(call, payer, day, cost)

    async def settle(self, tx: Transaction, reservation: Reservation, usage: Usage) -> None:
        cost = self.cost(usage)
        await tx.spending.add(reservation.payer.scopes, reservation.day, cost - reservation.cost)
        tokens = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
        await tx.spending.settle_call(reservation.call, cost, (*tokens, usage.web_searches))

    async def check_panel_fits(self, tx: Transaction, payer: Payer, now: float) -> None:
        estimate = self.cost(Usage(self._model.name(Tier.MAIN), _PANEL_INPUT_TOKENS, _PANEL_OUTPUT_TOKENS))
        self._check(payer, await tx.spending.since(payer.scopes, day_of(now)), estimate, "a panel", now)

    def _check(self, payer: Payer, spent: dict[str, int], cost: int, what: str, now: float) -> None:
        names = ("The bot's", "This channel's", "Your")
        for scope, limit, name in zip(payer.scopes, self.limits, names, strict=True):
            if cost and spent[scope] + cost > limit:
                hours, seconds = divmod(int(DAY - now % DAY), HOUR)
                raise BudgetError(
                    f"{name} daily budget of {dollars(limit)} has {dollars(max(limit - spent[scope], 0))} left,"
                    f" and {what} may cost {dollars(cost)}. It resets at 00:00 UTC, in {hours} h {seconds // 60} min."
                )
