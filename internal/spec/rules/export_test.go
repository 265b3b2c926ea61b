package rules

var (
	BuiltIn     = builtInRules
	IsOwnField  = isOwnField
	UpgradePath = upgradePath
)

const MaxFileSize = maxRuleFileSize

func (r *Rule) IsTransition() bool { return r.isTransition() }
func (r *Rule) Line() int          { return r.pos.Line }
