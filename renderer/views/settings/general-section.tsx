import { ClipboardCopy, Monitor, Moon, Sun } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { desktop } from '#renderer/shared/api/transport.ts';
import { StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Card, Facts, Section, Stack } from '#renderer/shared/controls/layout.tsx';
import { QueryView } from '#renderer/shared/controls/states.tsx';
import { useThemeChoice } from '#renderer/shared/controls/theme.ts';
import { SegmentedControl, Switch } from '#renderer/shared/controls/toggle.tsx';
import { runCommand } from '#renderer/shared/navigation/commands.ts';
import { useMay, useMayHost, useWorkspace } from '#renderer/shared/navigation/workspace.ts';

const THEMES = [
  { value: 'system', label: 'System', icon: Monitor },
  { value: 'light', label: 'Light', icon: Sun },
  { value: 'dark', label: 'Dark', icon: Moon },
] as const;

const DESKTOP_SWITCHES = [
  {
    name: 'notifications',
    label: 'Notify me when something waits for me',
    hint: 'A click opens the item. It never decides it.',
  },
  {
    name: 'tray',
    label: 'Keep running when the window is closed',
    hint: 'Signalbox stays in the tray, and schedules and timers go on.',
  },
  { name: 'startAtLogin', label: 'Start at login', hint: 'Schedules then go on after the computer restarts.' },
  { name: 'checkForUpdates', label: 'Look for updates at start', hint: 'Nothing is downloaded until you agree.' },
] as const;

export function GeneralSection(): ReactNode {
  const { theme } = useThemeChoice();
  const isAdmin = useMay('administer');
  const mayHost = useMayHost();
  return (
    <>
      <Section
        title="Appearance"
        description="Follow the system, or keep to one theme."
        action={
          <SegmentedControl
            label="Theme"
            options={THEMES}
            value={theme}
            onChange={(next) => useThemeChoice.setState({ theme: next })}
          />
        }
      />
      {desktop ? <DesktopPreferences /> : 'Notification' in window && <BrowserNotifications />}
      {mayHost && <WorkspaceTrust />}
      {isAdmin && <About />}
    </>
  );
}

function DesktopPreferences(): ReactNode {
  const preferences = useQuery('app.preferences', {}, { topics: ['settings'] });
  const save = useMutation('app.setPreferences');
  return (
    <Section title="Desktop">
      <QueryView query={preferences}>
        {(values) => (
          <Card>
            <Stack>
              {DESKTOP_SWITCHES.map(({ name, ...text }) => (
                <Switch key={name} {...text} checked={values[name]} onChange={(on) => save.mutate({ [name]: on })} />
              ))}
            </Stack>
          </Card>
        )}
      </QueryView>
    </Section>
  );
}

function BrowserNotifications(): ReactNode {
  const [permission, setPermission] = useState(Notification.permission);
  const actions = {
    default: (
      <Button onClick={() => void Notification.requestPermission().then(setPermission)}>Allow notifications</Button>
    ),
    granted: <StatusBadge tone="success">Allowed</StatusBadge>,
    denied: <StatusBadge>Blocked by the browser</StatusBadge>,
  };
  return (
    <Section
      title="Notifications"
      description="Hear when something waits for you while this tab is in the background."
      action={actions[permission]}
    />
  );
}

function WorkspaceTrust(): ReactNode {
  const { root, trusted, trustedByCommand } = useWorkspace();
  const revoke = useMutation('workspaces.revokeTrust');
  const change = trusted ? (
    <Button busy={revoke.isPending} onClick={() => revoke.mutate({})}>
      Stop trusting
    </Button>
  ) : (
    <Button onClick={() => runCommand('workspace.trust')}>Trust…</Button>
  );
  return (
    <Section
      title="Workspace"
      description="Only a trusted folder may run its commands and MCP servers, and use its endpoints and mounts."
      action={!trustedByCommand && change}
    >
      <Card>
        <Facts
          facts={{
            Folder: <code>{root}</code>,
            Trust: (
              <StatusBadge tone={trusted ? 'success' : 'warning'}>
                {trustedByCommand ? 'Trusted by the command that opened it' : trusted ? 'Trusted' : 'Not trusted'}
              </StatusBadge>
            ),
          }}
        />
      </Card>
    </Section>
  );
}

function About(): ReactNode {
  const info = useQuery('app.info', {});
  return (
    <Section
      title="About"
      description="Signalbox has no telemetry. For a bug report, copy the diagnostics: keys are masked."
      action={
        <Button icon={ClipboardCopy} onClick={() => runCommand('app.diagnostics')}>
          Copy diagnostics
        </Button>
      }
    >
      <QueryView query={info}>
        {({ version, home, logFile }) => (
          <Card>
            <Facts facts={{ Version: version, 'State directory': <code>{home}</code>, Log: <code>{logFile}</code> }} />
          </Card>
        )}
      </QueryView>
    </Section>
  );
}
