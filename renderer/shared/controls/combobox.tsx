import { Command } from 'cmdk';
import { Check, ChevronsUpDown } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { classes } from './classes.ts';
import { useFieldProps } from './field.tsx';
import { Popover } from './popover.tsx';
import { fullOption, type Option } from './select.tsx';
import inputs from './input.module.css';
import styles from './overlay.module.css';

interface ComboboxProps extends Omit<ComponentProps<'button'>, 'value' | 'onChange'> {
  /** Leave it unset for an "Add…" picker that feeds a list. */
  value?: string;
  onChange: (value: string) => void;
  options: readonly Option[];
  placeholder?: string;
  /** Also offers whatever the user types. */
  allowCustom?: boolean;
}

const MAX_SHOWN = 200;

/** One of many choices, found by typing. */
export function Combobox({
  value,
  onChange,
  options,
  placeholder = 'Choose…',
  allowCustom,
  className,
  ...props
}: ComboboxProps): ReactNode {
  const [open, setOpen] = useState(false);
  const [search, setSearch] = useState('');
  const choices = options.map(fullOption);
  const typed = search.trim();
  const found = choices
    .filter((choice) => `${choice.label} ${choice.value}`.toLowerCase().includes(typed.toLowerCase()))
    .slice(0, MAX_SHOWN);
  if (allowCustom && typed && !choices.some((choice) => choice.value === typed)) {
    found.push({ value: typed, label: `Use “${typed}”` });
  }
  const toggle = (next: boolean): void => {
    setOpen(next);
    setSearch('');
  };

  return (
    <Popover
      label={placeholder}
      open={open}
      onOpenChange={toggle}
      className={styles.picker}
      trigger={
        <button
          type="button"
          role="combobox"
          {...useFieldProps()}
          {...props}
          className={classes(inputs.input, inputs.trigger, className)}
        >
          <span data-placeholder={value ? undefined : ''}>
            {value ? (choices.find((choice) => choice.value === value)?.label ?? value) : placeholder}
          </span>
          <ChevronsUpDown size={14} />
        </button>
      }
    >
      <Command label="Search" shouldFilter={false} loop>
        <Command.Input
          className={styles.filter}
          placeholder={allowCustom ? 'Search or type…' : 'Search…'}
          value={search}
          onValueChange={setSearch}
        />
        <Command.List className={styles.choices}>
          {found.map((choice) => (
            <Command.Item
              key={choice.value}
              value={choice.value || choice.label}
              disabled={choice.disabled}
              className={styles.item}
              onSelect={() => {
                toggle(false);
                onChange(choice.value);
              }}
            >
              <span className={styles.itemText}>
                {choice.label}
                {choice.description && <small>{choice.description}</small>}
              </span>
              {choice.value === value && <Check size={14} />}
            </Command.Item>
          ))}
        </Command.List>
        <Command.Empty className={styles.nothing}>Nothing matches.</Command.Empty>
      </Command>
    </Popover>
  );
}
