// React Flow as its guide sets it up: every node and edge in the DOM. The page defines `window.graph`.
import { Background, Handle, Position, ReactFlow } from '@xyflow/react';
import '@xyflow/react/style.css';
import { memo, useCallback, useState } from 'react';
import { createRoot } from 'react-dom/client';

const { nodes, edges, centre } = window.graph;
const card = { width: 140, padding: 8, border: '1px solid #889', borderRadius: 8, background: '#fff', color: '#111' };
const badge = { marginRight: 4, padding: '1px 6px', borderRadius: 8, background: '#dde6ff', fontSize: 10 };
const nodeTypes = {
  state: memo(({ id }) => (
    <div style={card}>
      <Handle type="target" position={Position.Left} />
      <div style={{ font: '600 13px sans-serif' }}>State {id}</div>
      <span style={badge}>agent</span>
      <span style={badge}>approval</span>
      <Handle type="source" position={Position.Right} />
    </div>
  )),
};
const view = location.search.includes('fit')
  ? { fitView: true }
  : { defaultViewport: { zoom: 1, x: innerWidth / 2 - centre.x, y: innerHeight / 2 - centre.y } };

function App() {
  const [flowNodes, setNodes] = useState(() =>
    nodes.map(({ id, x, y }) => ({ id, type: 'state', position: { x, y }, data: {} })),
  );
  const [flowEdges] = useState(() => edges.map((edge, index) => ({ ...edge, id: `e${index}` })));
  const onNodesChange = useCallback((changes) => setNodes((current) => changes.applyTo(current)), []);
  return (
    <ReactFlow nodes={flowNodes} edges={flowEdges} {...{ nodeTypes, onNodesChange }} {...view} minZoom={0.02}>
      <Background />
    </ReactFlow>
  );
}

createRoot(document.getElementById('root')).render(<App />);
