"""Renders each template in a JSON list, and writes a JSON list of the outcomes."""

import json
import signal

from ansible.errors import AnsibleUndefinedVariable
from ansible.plugins.action import ActionBase
from ansible.template import trust_as_template


class Endless(BaseException):
    """Ansible never finishes some templates, such as one that extends a list with itself."""


def give_up(*_):
    raise Endless


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(self._task.args["templates"], encoding="utf-8") as file:
            templates = json.load(file)
        with open(self._task.args["variables"], encoding="utf-8") as file:
            variables = file.read()
        outcomes = [self.render(template, json.loads(variables)) for template in templates]
        with open(self._task.args["outcomes"], "w", encoding="utf-8") as file:
            json.dump(outcomes, file)
        return {}

    def render(self, template, variables):
        templar = self._templar.copy_with_new_env(available_variables=variables)
        signal.signal(signal.SIGVTALRM, give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, 3)
        try:
            return repr(templar.template(trust_as_template(template)))
        except Endless:
            return "endless"
        except AnsibleUndefinedVariable:
            return "undefined"
        except Exception:
            return "error"
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
